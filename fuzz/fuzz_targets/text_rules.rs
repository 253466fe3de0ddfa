//! Any text gives a reason that is bounded, consistent and free of the key that follows the text.
#![no_main]

use turnstate_core::{
    message::{Message, Thrown},
    reason::{Category, classify, classify_thrown},
};

libfuzzer_sys::fuzz_target!(|words: &str| {
    let now = [0.0, 1.8e12, 2.5e14, -1e18][words.len() % 4];
    let with_key = format!("{words} sk-ant-api03-Zq7Xw9Vu5Ts3");
    let mut reasons = Vec::new();
    for words in [words, &with_key] {
        reasons.push(classify_thrown(&Thrown { message: words.into(), ..Thrown::default() }, now));
        let exit = Thrown { error_class: "process_exited_nonzero".into(), stderr: words.into(), ..Thrown::default() };
        reasons.push(classify_thrown(&exit, now));
        for subtype in ["success", "error_during_execution"] {
            let result = serde_json::json!({ "type": "result", "subtype": subtype, "is_error": true, "num_turns": 0, "result": words });
            reasons.push(classify(&Message::parse(&result.to_string()).unwrap().unwrap(), now).unwrap());
        }
    }
    for reason in reasons {
        assert!((1..=2000).contains(&reason.message.len()));
        assert!(!reason.message.contains("[ede_diagnostic]"));
        assert!(words.contains("Zq7Xw9Vu5Ts3") || !reason.message.contains("Zq7Xw9Vu5Ts3"));
        assert!(!(reason.retryable && reason.category == Category::Unknown));
    }
});
