//! Settings, their defaults, and the switches that make the CLI talk.

use serde::{Deserialize, Deserializer, de::DeserializeOwned, de::Error};
use ts_rs::TS;

use crate::{retry::RetryPolicy, vocabulary::vocabulary};

/// The environment that turns on state events and startup results.
pub const SWITCHES: [(&str, &str); 2] =
    [("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1"), ("CLAUDE_CODE_STARTUP_FAILURE_RESULTS", "1")];

pub(crate) const MINUTE: f64 = 60_000.0;
/// Longer than the CLI's own ten-minute timers, so that those get to name the cause.
const STALL_AFTER: f64 = 15.0 * MINUTE;
const BACKGROUND_TIMEOUT: f64 = 30.0 * MINUTE;
const MAX_LINE_BYTES: usize = 256 << 20;

vocabulary! { "What to do about a stall." OnStall {
    Signal "signal" "Give the `stalled` signal and go on waiting",
    Stop "stop" "Give the signal, then end the run as `crash` with the code `stalled`",
}}

/// Every setting. Each function takes those that apply to it.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
#[ts(optional_fields)]
pub struct Settings {
    /// How long a silence is a stall, on top of any that the activity explains. 15 minutes by default.
    #[serde(deserialize_with = "positive")]
    pub stall_after_ms: Option<f64>,
    /// By default `stop` for `start` and `openSession`, except where a tool may rightly be silent; otherwise `signal`.
    pub on_stall: Option<OnStall>,
    /// How long background shells may outlast the last turn before they are stopped. By default 30 minutes for
    /// `start`, and otherwise no limit.
    #[serde(deserialize_with = "non_negative")]
    pub background_timeout_ms: Option<f64>,
    /// Try again after a failure that may pass. Off by default, since it spends money; `true` is 3 attempts.
    #[serde(deserialize_with = "switch_or_policy")]
    #[ts(optional, type = "boolean | RetryPolicy")]
    pub retry: Option<RetryPolicy>,
    /// The session of an earlier attempt at this same job, from `nextAttempt` or `turn_started`. It is resumed and
    /// asked to continue, and the prompt is not sent.
    pub resume: Option<String>,
    /// Longer lines are refused. 256 MiB by default.
    #[serde(deserialize_with = "positive")]
    pub max_line_bytes: Option<f64>,
}

/// Who is calling, which decides what the reducer can see and do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    /// Only the output is seen.
    #[default]
    Watch,
    /// Likewise, as bytes.
    Bytes,
    /// `start`: prompts are seen too, and the run ends when their work does.
    Job,
    /// `openSession`: it ends when it is stopped.
    Session,
}

/// What `start` and `openSession` know from the options of `query()`.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Launch {
    pub streamed_prompt: bool,
    pub keeps_transcript: bool,
    pub resumes: bool,
    pub max_budget_usd: Option<f64>,
    /// Every variable that the CLI is given. A name can come twice, with different values.
    pub env: Vec<(String, String)>,
}

impl Launch {
    /// What must be presumed of a CLI that somebody else set up.
    pub fn unseen() -> Self {
        Self { keeps_transcript: true, resumes: true, ..Self::default() }
    }
}

impl Settings {
    /// Settings as a user wrote them. The error says what was expected.
    pub fn parse(json: &str, mode: Mode) -> Result<Self, String> {
        let mut settings: Self = parse_argument("settings", json)?;
        settings.resume.take_if(|session| session.is_empty());
        let misplaced = [
            ("retry", settings.retry.is_some() && mode != Mode::Job, "start()"),
            ("resume", settings.resume.is_some() && mode != Mode::Job, "start()"),
            (
                "maxLineBytes",
                settings.max_line_bytes.is_some() && mode != Mode::Bytes,
                "watchJsonLines() and readLog()",
            ),
        ];
        match misplaced.into_iter().find(|(_, is_misplaced, _)| *is_misplaced) {
            Some((name, _, owner)) => Err(format!("settings.{name}: expected only in {owner}")),
            None => Ok(settings),
        }
    }

    pub(crate) fn stall_after(&self) -> f64 {
        self.stall_after_ms.unwrap_or(STALL_AFTER)
    }

    pub(crate) fn background_timeout(&self, mode: Mode) -> Option<f64> {
        self.background_timeout_ms.or((mode == Mode::Job).then_some(BACKGROUND_TIMEOUT))
    }

    pub(crate) fn line_limit(&self) -> usize {
        self.max_line_bytes.map_or(MAX_LINE_BYTES, |bytes| bytes as usize)
    }
}

impl Mode {
    pub(crate) fn owns_input(self) -> bool {
        matches!(self, Self::Job | Self::Session)
    }
}

/// Parses an argument, with an error that names the field at fault.
pub fn parse_argument<T: DeserializeOwned>(name: &str, json: &str) -> Result<T, String> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let problem = error.inner().to_string().replace("f64", "a number").replace("u32", "a whole number");
        let path = format!("{name}.{}", error.path());
        format!("{}: {}", path.trim_end_matches('.'), problem.split(" at line ").next().unwrap_or_default())
    })
}

fn number_where<'de, D: Deserializer<'de>>(
    json: D,
    holds: fn(f64) -> bool,
    expected: &str,
) -> Result<Option<f64>, D::Error> {
    match Option::<f64>::deserialize(json)? {
        Some(number) if !holds(number) => Err(D::Error::custom(format!("got {number}, expected {expected}"))),
        number => Ok(number),
    }
}

pub(crate) fn positive<'de, D: Deserializer<'de>>(json: D) -> Result<Option<f64>, D::Error> {
    number_where(json, |number| number > 0.0, "a number above 0")
}

pub(crate) fn non_negative<'de, D: Deserializer<'de>>(json: D) -> Result<Option<f64>, D::Error> {
    number_where(json, |number| number >= 0.0, "a number that is 0 or more")
}

fn switch_or_policy<'de, D: Deserializer<'de>>(json: D) -> Result<Option<RetryPolicy>, D::Error> {
    match serde_json::Value::deserialize(json)? {
        serde_json::Value::Null => Ok(None),
        serde_json::Value::Bool(on) => Ok(on.then(RetryPolicy::default)),
        policy @ serde_json::Value::Object(_) => {
            serde_path_to_error::deserialize(policy).map(Some).map_err(D::Error::custom)
        }
        other => Err(D::Error::custom(format!("got {other}, expected true, false or an object"))),
    }
}
