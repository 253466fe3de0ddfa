//! Makes the CLI's words safe to log.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Reason;

const MAX_BYTES: usize = 2000;
const MASK: &str = "[redacted]";
/// Shorter values are switches such as `1`, and would mask ordinary words.
const SHORTEST_SECRET: usize = 8;

/// In each pattern the first group stays and the rest of the match goes.
const CREDENTIALS: &[&str] = &[
    r#"(://)[^\s"']*[^\s"'/\\]@"#,
    r#"(^|[\s"'=(])[\w.%-]+:[^\s"'/][^\s"']*[^\s"'/\\]@"#,
    r#"(authorization\\?["']?\s*[=:]\s*\\?["']?\w+ )[\w.~+/=-]{8,}"#,
    r"(\b(?:bearer|basic)\s+)[\w.~+/=-]{8,}",
    r#"((?:key(?: provided)?|token|secret|password|passwd|authorization|credentials?|signature|cookie)\\?["']?\s*[=:]\s*\\?["']?)[^\s"'&,;\\\[]{8,}"#,
    r#"((?:password|passwd|secret|token|key)=)[^\s"'&,;\\\[]+"#,
    r"()\b(?:sk-[\w-]{6,}|gh[pousr]_\w{16,}|github_pat_\w+|glpat-[\w-]+|xox[a-z]-[\w-]+|ya29\.[\w.-]+)",
    r"()\b(?-i:(?:AKIA|ASIA)[A-Z0-9]{12,}|ABSK[\w+/=]{16,}|AIza[\w-]{16,}|eyJ[\w-]{6,}\.[\w.-]+)",
];

pub(super) fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).case_insensitive(true).build().expect("valid pattern")
}

/// Without credentials and diagnostics, and of bounded length.
pub fn for_logs(words: &str) -> String {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| CREDENTIALS.iter().map(|pattern| compile(pattern)).collect());
    // Masking comes before the last cut, so that the cut cannot hide a credential's shape.
    let words = without_diagnostics(&words[..words.floor_char_boundary(8 * MAX_BYTES)]);
    let mut bytes = words.into_bytes();
    let is_plain_word = bytes.len() < 64 && bytes.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'_'));
    if !is_plain_word {
        for pattern in PATTERNS.iter() {
            bytes = pattern
                .replace_all(&bytes, |found: &regex::bytes::Captures| {
                    [&found[1], MASK.as_bytes(), if found[0].ends_with(b"@") { b"@" } else { b"" }].concat()
                })
                .into_owned();
        }
    }
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    if text.len() > MAX_BYTES {
        text.truncate(text.floor_char_boundary(MAX_BYTES - '…'.len_utf8()));
        text.push('…');
    }
    text
}

pub(super) fn without_diagnostics(words: &str) -> String {
    let lines = words.lines().map(|line| {
        let mut parts = line.split("[ede_diagnostic]");
        let mut kept = parts.next().unwrap_or_default().to_owned();
        for (_, after) in parts.filter_map(|diagnostic| diagnostic.split_once("; ")) {
            // Without a space, the word before would hide a credential's shape.
            kept.truncate(kept.trim_end().len());
            kept.extend([" ", after]);
        }
        kept
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// The credentials in a run's own environment, which may have any shape.
#[derive(Debug, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of_environment(environment: &[(String, String)]) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in environment {
            let name = name.to_ascii_uppercase();
            if name.ends_with("_HEADERS") {
                secrets.extend(value.lines().filter_map(|header| header.split_whitespace().last()).map(str::to_owned));
            } else if ["KEY", "TOKEN", "SECRET", "PASSWORD"]
                .iter()
                .any(|word| name.split('_').any(|part| part == *word))
            {
                secrets.push(value.trim().to_owned());
            }
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(secrets)
    }

    fn mask(&self, text: &mut String) {
        for secret in &self.0 {
            *text = text.replace(secret, MASK);
        }
    }

    pub fn mask_reason(&self, mut reason: Reason) -> Reason {
        self.mask(&mut reason.message);
        for value in reason.evidence.fields.values_mut() {
            if let serde_json::Value::String(text) = value {
                self.mask(text);
            }
        }
        reason
    }

    /// For words that are not part of a `Reason`.
    pub fn for_logs(&self, words: &str) -> String {
        let mut text = for_logs(words);
        self.mask(&mut text);
        text
    }
}
