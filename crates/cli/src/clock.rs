//! The time, as the core wants it.

/// Epoch milliseconds.
pub fn now() -> f64 {
    jiff::Timestamp::now().as_millisecond() as f64
}

/// Never returns if there is no deadline.
pub async fn sleep_until(deadline: Option<f64>) {
    match deadline {
        Some(at) => tokio::time::sleep(std::time::Duration::from_millis((at - now()).ceil() as u64)).await,
        None => std::future::pending().await,
    }
}
