//! What turnstate tells its user.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    outcome::{Outcome, PromptEnding, Turn, Warning},
    reason::Reason,
    snapshot::{Activity, State, WaitingOn},
    vocabulary::vocabulary,
};

vocabulary! { "Who tries again." RetriedBy {
    Cli "cli" "The CLI repeats one API request",
    Turnstate "turnstate" "turnstate starts another attempt",
}}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Signal {
    StateChanged(StateChanged),
    TurnStarted(TurnStarted),
    TurnEnded(TurnEnded),
    PromptEnded(PromptEnding),
    Retrying(Retrying),
    Settled(Settled),
    Stalled(Stalled),
    Warning(Warning),
    RunEnded(RunEnded),
}

/// The state differs from the last one. A repeated state gives no signal.
#[derive(Clone, Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct StateChanged {
    /// The new state.
    pub state: State,
    /// The state before. Absent the first time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<State>,
    /// True where state events are off and the state is worked out from other messages.
    pub inferred: bool,
}

/// A turn opened. A refused start opens none.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TurnStarted {
    /// Counts from 0, across attempts.
    pub index: u64,
    /// The turn's session. A queue stores it, to pass as `resume` if the worker dies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
}

/// A turn ended, with or without a result. Once for each turn that opened.
#[derive(Clone, Debug, Serialize, TS)]
pub struct TurnEnded {
    /// How it ended.
    pub turn: Turn,
}

/// The CLI or turnstate is about to try again.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Retrying {
    /// Who tries again.
    pub by: RetriedBy,
    /// What went wrong.
    pub reason: Reason,
    /// The try that just failed, counting from 1.
    pub attempt: u32,
    /// How long until the next one.
    pub delay_ms: u64,
}

/// Nothing more comes without new input or a wake-up. Once after each stretch of work; not while a background task
/// runs, not between attempts, and not for work that was cut off.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Settled {
    /// Empty but for the wake-ups.
    pub waiting_on: WaitingOn,
}

/// Silence for longer than the activity allows. Once for each silence; never while a person is asked or all is idle.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Stalled {
    /// What the run was doing.
    pub activity: Activity,
    /// At least how long it has been silent.
    pub silent_ms: u64,
    /// What is still open.
    pub waiting_on: WaitingOn,
}

/// The run is over. Once, and last.
#[derive(Clone, Debug, Serialize, TS)]
pub struct RunEnded {
    /// How it ended.
    pub outcome: Box<Outcome>,
}
