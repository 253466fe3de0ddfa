//! One JSON object to a `Message`.

use std::{borrow::Cow, sync::LazyLock};

use memchr::memmem::Finder;
use regex::{Captures, Regex};

use super::{
    Key, Kind, Message, ToolResult, TurnResult, User, UserBody,
    field::{Field, Parsed},
};

impl<'a> Message<'a> {
    /// `None` is a message that does not matter.
    pub fn parse(json: &'a str) -> serde_json::Result<Option<Self>> {
        let looks_whole = json.ends_with('}');
        // Most lines are token deltas, and most bytes are tool results. Neither is parsed if it looks whole.
        if looks_whole && json.starts_with(r#"{"type":"stream_event""#) {
            return Ok(None);
        }
        if let Some(user) = looks_whole.then(|| skim_tool_result(json)).flatten() {
            return Ok(Some(Self::User(user)));
        }
        let kind = match leading_names(json).and_then(|(kind, subtype)| Kind::of(kind, subtype)) {
            Some(kind) => kind,
            // Results are the messages whose `type` comes late, so parsing as one mostly saves a second pass.
            None => match parse_shape::<TurnResult>(json)? {
                result if &*result.kind == "result" => return Ok(Some(Self::Result(result))),
                other => match Kind::of(&other.kind, &other.subtype) {
                    Some(kind) => kind,
                    None => return Ok(None),
                },
            },
        };
        match Self::parse_as(kind, json)? {
            Self::Assistant(assistant) if assistant.error => Self::parse_as(Kind::Complaint, json).map(Some),
            message => Ok(Some(message)),
        }
    }
}

/// The ids of a `user` message as the CLI writes it, found by search. Inside a string a quote is escaped, so these
/// can only be keys. What comes after `parent_tool_use_id` is a second copy of the result.
fn skim_tool_result(json: &str) -> Option<User> {
    const KEY: &str = r#"tool_use_id":"#;
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KEY));
    let body = json.strip_prefix(r#"{"type":"user","message":{"role":"user","content":[{"#)?;
    let mut content = Vec::new();
    for at in FINDER.find_iter(body.as_bytes()) {
        let (before, value) = (&body[..at], &body[at + KEY.len()..]);
        if before.ends_with(r#"},"parent_"#) {
            return Some(User { parent_tool_use_id: !value.starts_with("null"), message: UserBody { content } });
        }
        let (id, _) = value.strip_prefix('"')?.split_once('"')?;
        if !(before == "\"" || before.ends_with(",\"") || before.ends_with("{\"")) || id.contains('\\') {
            return None;
        }
        content.push(ToolResult { tool_use_id: Key::of(id) });
    }
    None
}

pub fn parse_shape<'a, T: Field<'a>>(json: &'a str) -> serde_json::Result<T> {
    serde_json::from_str(json).map(|Parsed(shape)| shape)
}

/// `type` and `subtype`, where they come first, as they mostly do.
fn leading_names(json: &str) -> Option<(&str, &str)> {
    match name(json.strip_prefix(r#"{"type":""#)?)? {
        ("system", rest) => Some(("system", name(rest.strip_prefix(r#","subtype":""#)?)?.0)),
        (kind, _) => Some((kind, "")),
    }
}

/// Splits after a plain name and its closing quote.
fn name(json: &str) -> Option<(&str, &str)> {
    let (name, rest) = json.split_at(json.bytes().position(|byte| !matches!(byte, b'a'..=b'z' | b'_'))?);
    Some((name, rest.strip_prefix('"')?))
}

/// Replaces escapes of lone surrogates, which cut tool output has and serde_json rejects.
pub fn repair(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("valid pattern")
    });
    if !json.contains(r"\u") {
        return Cow::Borrowed(json);
    }
    ESCAPE.replace_all(json, |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned())
}
