//! For each file, prints the best times in milliseconds of the core and of claude-codes, as a JSON pair.

use std::{hint::black_box, time::Instant};

use turnstate_core::{log::LogReader, reducer::Reducer, settings::Settings};

fn core(bytes: &[u8]) {
    let mut reducer = Reducer::watching(Settings::default(), 0.0);
    let mut log = LogReader::new(&Settings::default());
    for chunk in bytes.chunks(64 << 10) {
        log.push(chunk, &mut reducer, 0.0);
        black_box(reducer.take_output());
    }
    log.end(&mut reducer, None, "", 0.0);
}

fn claude_codes(bytes: &[u8]) {
    for line in str::from_utf8(bytes).expect("UTF-8").lines() {
        let _ = black_box(serde_json::from_str::<claude_codes::ClaudeOutput>(line));
    }
}

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let bytes = std::fs::read(path)?;
        let mut best = [f64::INFINITY; 2];
        for _ in 0..5 {
            for (best, read) in best.iter_mut().zip([core, claude_codes]) {
                let start = Instant::now();
                read(&bytes);
                *best = best.min(start.elapsed().as_secs_f64() * 1000.0);
            }
        }
        println!("{best:?}");
    }
    Ok(())
}
