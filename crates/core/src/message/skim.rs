//! The bulk of a log is token deltas, tool results and the lists in `init`. Where such a line is laid out as the CLI
//! writes it, the little that matters is found by search. Inside a string a quote is escaped, so a quoted name and a
//! colon can only be a key. Any doubt leaves the line to the parser.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Init, Key, Message, ToolResult, User, UserBody, body::OffersStructuredOutput};

#[allow(clippy::large_enum_variant, reason = "it lives on the stack for one call")]
pub enum Skimmed<'a> {
    Delta,
    Message(Message<'a>),
}

pub fn skim(json: &str) -> Option<Skimmed<'_>> {
    let rest = json.strip_prefix(r#"{"type":""#)?.strip_suffix('}')?;
    if rest.starts_with(r#"stream_event""#) {
        Some(Skimmed::Delta)
    } else if let Some(content) = rest.strip_prefix(r#"user","message":{"role":"user","content":[{"#) {
        tool_results(content).map(Message::User).map(Skimmed::Message)
    } else {
        init(rest.strip_prefix(r#"system","subtype":"init""#)?).map(Message::Init).map(Skimmed::Message)
    }
}

/// What comes after `parent_tool_use_id` is a second copy of the result.
fn tool_results(json: &str) -> Option<User> {
    const KEY: &str = r#"tool_use_id":"#;
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KEY));
    let mut content = Vec::new();
    for at in FINDER.find_iter(json.as_bytes()) {
        let (before, value) = (&json[..at], &json[at + KEY.len()..]);
        if before.ends_with(r#"},"parent_"#) {
            return Some(User { parent_tool_use_id: !value.starts_with("null"), message: UserBody { content } });
        }
        if !(before == "\"" || before.ends_with(",\"") || before.ends_with("{\"")) {
            return None;
        }
        content.push(ToolResult { tool_use_id: Key::of(plain_string(value)?) });
    }
    None
}

fn init(json: &str) -> Option<Init<'_>> {
    static KEYS: LazyLock<[Finder; 4]> = LazyLock::new(|| {
        [r#","uuid":"#, r#","session_id":"#, r#","claude_code_version":"#, r#","tools":["#].map(Finder::new)
    });
    let [uuid, session_id, version, tools] = KEYS.each_ref().map(|key| {
        let mut found = key.find_iter(json.as_bytes());
        found.next().filter(|_| found.next().is_none()).map(|at| &json[at + key.needle().len()..])
    });
    let (names, after_names) = tools?.split_once(']')?;
    after_names.starts_with(",\"").then_some(Init {
        uuid: Key::of(plain_string(uuid?)?),
        session_id: plain_string(session_id?)?.into(),
        claude_code_version: plain_string(version?)?.into(),
        tools: OffersStructuredOutput::of_json(names),
    })
}

/// The string that `json` starts with, if it has no escape.
fn plain_string(json: &str) -> Option<&str> {
    let inside = json.strip_prefix('"')?;
    let end = memchr::memchr2(b'"', b'\\', inside.as_bytes())?;
    inside[end..].starts_with('"').then(|| &inside[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    const INIT: &str = r#"{"type":"system","subtype":"init","session_id":"s","tools":["Bash","StructuredOutput"],"claude_code_version":"2.1.1","uuid":"u"}"#;
    const USER: &str = r#"{"type":"user","message":{"role":"user","content":[{"tool_use_id":"a","content":"\"tool_use_id\":\"b\""}]},"parent_tool_use_id":"p"}"#;

    #[test]
    fn finds_what_the_parser_finds() {
        for json in [INIT, USER] {
            let Some(Skimmed::Message(skimmed)) = skim(json) else { panic!("not skimmed: {json}") };
            assert_eq!(format!("{skimmed:?}"), format!("{:?}", Message::parse(json).unwrap().unwrap()));
        }
    }

    #[test]
    fn leaves_a_doubtful_line_to_the_parser() {
        let nested_key = INIT.replace(r#","tools""#, r#","plugins":[{"a":1,"uuid":"v"}],"tools""#);
        let (escaped, bracket) = (INIT.replace(r#""s""#, r#""\u0073""#), INIT.replace("Bash", "Ba]sh"));
        for json in [&nested_key, &escaped, &bracket, &INIT.repeat(2), &USER[..USER.len() - 1]] {
            assert!(skim(json).is_none(), "{json}");
        }
    }
}
