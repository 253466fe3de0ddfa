use serde_json::{Value, json};

use super::{catalogue, redact::for_logs, *};

/// 2026-07-30T12:00:00Z, a Thursday.
const NOW: f64 = 1_785_412_800_000.0;

fn of_json(message: &Value) -> Option<Reason> {
    classify(&Message::parse(&message.to_string()).unwrap().unwrap(), NOW)
}

fn of_text(words: &str, status: Option<u16>) -> Reason {
    of_json(&json!({ "type": "result", "subtype": "success", "is_error": true, "result": words, "api_error_status": status })).unwrap()
}

#[test]
fn codes_are_unique_and_only_stops_have_no_remedy() {
    let codes: std::collections::HashSet<_> = catalogue::all().map(|row| row.code).collect();
    assert_eq!(codes.len(), catalogue::all().count());
    assert_eq!(catalogue::REFUSALS.len(), 29);
    for row in catalogue::all() {
        let reason = Reason::new(row, "test", "");
        assert_eq!(reason.is_stop(), row.remedy == Remedy::None, "{}", row.code);
        assert!(!(reason.retryable && row.category == Category::Unknown), "{}", row.code);
    }
}

#[test]
fn error_text_is_read_by_its_kind() {
    for (words, status, code) in [
        ("API Error: Repeated 529 Overloaded errors", None, "overloaded"),
        ("Opus is experiencing high load, please use /model to switch to Sonnet", None, "overloaded"),
        ("API Error: 502 <html><title>Bad Gateway</title>", None, "server_error"),
        ("API Error: 503 no healthy upstream, rate limit unknown", Some(503), "server_error"),
        ("API Error: 402 This request requires more credits", None, "no_credit"),
        ("API Error: 429 {\"error\":{\"code\":\"insufficient_quota\"}}", Some(429), "no_credit"),
        ("API Error: 429 Too many tokens, please wait before trying again.", None, "rate_limited"),
        ("5-hour limit reached ∙ resets 3pm", None, "usage_limit_reached"),
        ("You’ve hit your Opus limit", Some(429), "usage_limit_reached"),
        ("OAuth token revoked · Please run /login", Some(403), "authentication_failed"),
        ("Failed to authenticate. API Error: 403 Request not allowed", Some(403), "authentication_failed"),
        ("API Error: 400 due to tool use concurrency issues.", Some(400), "history_invalid"),
        ("API Error: 400 input length and `max_tokens` exceed context limit", None, "prompt_too_long"),
        ("API Error: 400 tools.3.timeout: Extra inputs are not permitted", Some(400), "invalid_request"),
        ("PDF too large. Try reading the file a different way", None, "attachment_rejected"),
        ("API Error: Stream idle timeout - partial response received", None, "request_timeout"),
        ("API Error: Connection error.", None, "connection_failed"),
        ("API Error: 400 The provided model identifier is invalid.", Some(400), "model_not_found"),
        ("You have reached your rate limit of 50 requests per minute", Some(429), "rate_limited"),
        ("Rate limit reached for requests. See your billing details", Some(429), "rate_limited"),
        ("ExceededBudget: User=x over budget", Some(429), "no_credit"),
        ("The long context window beta is not available", Some(400), "invalid_request"),
        ("This model's maximum context length is 8192 tokens", Some(400), "prompt_too_long"),
        ("There are 500 reasons", None, "unknown"),
    ] {
        assert_eq!(of_text(words, status).code, code, "{words}");
    }
}

#[test]
fn reset_times_follow_their_zone() {
    for (words, expected) in [
        ("resets 9am (America/Los_Angeles)", Some("2026-07-30T16:00:00Z")),
        ("resets in 2h 30m", Some("2026-07-30T14:30:00Z")),
        ("resets at 2026-07-30T18:00:00+02:00", Some("2026-07-30T16:00:00Z")),
        ("resets 12am (Asia/Kolkata)", Some("2026-07-30T18:30:00Z")),
        ("resets 11:50am (UTC)", Some("2026-07-30T11:50:00Z")),
        ("resets 8am (UTC)", Some("2026-07-31T08:00:00Z")),
        ("resets Jan 2 at 5:30pm (Europe/London)", Some("2027-01-02T17:30:00Z")),
        ("resets Mon 12:00am (UTC)", Some("2026-08-03T00:00:00Z")),
        ("resets Aug 3, 2027, 14:00 (UTC)", Some("2027-08-03T14:00:00Z")),
        ("resets 10pm", None),
        ("resets 10pm (Mars/Olympus)", None),
    ] {
        let expected = expected.map(|time| time.parse::<jiff::Timestamp>().unwrap().as_millisecond());
        assert_eq!(of_text(&format!("You've hit your limit · {words}"), Some(429)).resets_at, expected, "{words}");
    }
}

#[test]
fn credentials_are_masked_wherever_they_come_from() {
    for words in [
        "key sk-ant-api03-SECRET-x was refused",
        "proxy \"http://name:SECRET@host:8080\"",
        "proxy http://name:pa/ss#SECRET@host",
        "proxy \"name:SECRET@host:8080\"",
        "Authorization: Bearer SECRET.token",
        "{\"x-api-key\": \"SECRETSECRET\"}",
        "{\\\"access_token\\\":\\\"SECRETSECRET\\\"}",
        "https://host/v1?key=SECRET&x=1",
        "AWS_SECRET_ACCESS_KEY=SECRET/abc",
        "token eyJhbGciOi.SECRET.sig and AKIASECRET1234567890",
    ] {
        let exit = Thrown {
            message: "Claude Code process exited with code 1".into(),
            stderr: words.into(),
            ..Thrown::default()
        };
        for reason in [of_text(words, Some(500)), classify_thrown(&exit, NOW), Reason::unrecognised(words, "")] {
            let json = serde_json::to_string(&reason).unwrap();
            assert!(json.contains("[redacted]") && !json.replace("AWS_SECRET", "").contains("SECRET"), "{json}");
        }
    }
}

#[test]
fn ordinary_words_are_not_masked() {
    for words in [
        "Invalid API key · Fix external API key",
        "file:///app/node_modules/@anthropic-ai/sdk",
        "max_tokens: 32000 > 8192",
    ] {
        assert_eq!(for_logs(words), words);
    }
}

#[test]
fn a_long_text_is_read_to_its_end_and_clipped() {
    let reason = of_text(&("é ".repeat(500_000) + "Connection lost"), None);
    assert_eq!((reason.category, reason.message.len() <= 2000), (Category::Network, true));
}

#[test]
fn a_hook_that_quotes_the_prompt_does_not_leak_it() {
    let words = "UserPromptSubmit operation blocked by hook:\nfound: my secret\n\nOriginal prompt: my secret";
    let reason = of_json(&json!({ "type": "result", "subtype": "success", "num_turns": 0, "result": words })).unwrap();
    assert_eq!(reason.message, "UserPromptSubmit operation blocked by hook:\nfound: [prompt]");
}

#[test]
fn every_diagnostic_on_a_line_is_removed() {
    assert_eq!(for_logs("a [ede_diagnostic] x; b [ede_diagnostic] y"), "a b");
}

#[test]
fn a_key_right_after_a_diagnostic_is_masked() {
    assert_eq!(for_logs("a[ede_diagnostic] x; sk-ant-0123456789"), "a [redacted]");
}

#[test]
fn a_key_with_no_shape_of_its_own_is_masked_by_what_leads_up_to_it() {
    for words in ["Incorrect API key provided: a1b2c3d4e5", r#""Authorization":"Token a1b2c3d4e5""#] {
        assert!(!for_logs(words).contains("a1b2"), "{words}");
    }
}
