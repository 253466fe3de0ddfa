//! What the host and its glue did, as data. It is the counterpart of `Command`.

use serde::Deserialize;
use ts_rs::TS;

use crate::{
    outcome::WarningCode,
    reducer::{Reducer, StopCause},
    snapshot::{Ask, Wakeup},
};

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Action {
    Tick {
        heard_at: Option<f64>,
    },
    /// A message threw when it was read.
    Unreadable,
    Prompt(Offer),
    InputOver,
    PromptSourceFailed(String),
    Interrupt {
        cancel_queued: bool,
    },
    InterruptAnswered,
    HostIntervened,
    AskOpened(Ask),
    AskClosed(String),
    Wakeups(Vec<Wakeup>),
    /// The `sessionStore` was still writing long after the process had ended.
    StoreTimedOut,
    /// This method of the Query failed when it was called again for a new attempt.
    ChangeLost(String),
    /// The watched stream is a live process, which may have prompts that have not shown yet.
    WatchesProcess,
    Stop,
    Abort,
    NextAttempt,
}

/// A prompt that the host wants sent.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub id: String,
    pub host_chose_id: bool,
    /// It is neither a slash command nor marked `shouldQuery: false`.
    pub is_for_model: bool,
}

impl Action {
    pub fn apply(self, reducer: &mut Reducer, now: f64) {
        match self {
            Self::Tick { heard_at } => reducer.tick(now, heard_at),
            Self::Unreadable => reducer.warn(WarningCode::BadMessage, "A message threw when it was read.".to_owned()),
            Self::Prompt(offer) => reducer.offer_prompt(offer, now),
            Self::InputOver => reducer.input_over(now),
            Self::PromptSourceFailed(error) => reducer.stop(StopCause::PromptSource(&error), now),
            Self::Interrupt { cancel_queued } => reducer.interrupt(cancel_queued, now),
            Self::InterruptAnswered => reducer.interrupt_answered(now),
            Self::HostIntervened => reducer.host_intervened(),
            Self::AskOpened(ask) => reducer.ask_opened(ask, now),
            Self::AskClosed(tool_use_id) => reducer.ask_closed(&tool_use_id, now),
            Self::Wakeups(wakeups) => reducer.set_wakeups(wakeups),
            Self::StoreTimedOut => reducer.on_mirror_error("it did not finish writing in time."),
            Self::ChangeLost(method) => reducer.warn(
                WarningCode::ChangeLost,
                format!("{method}() failed for the new attempt, which runs without it."),
            ),
            Self::WatchesProcess => reducer.may_have_unseen_prompts = true,
            Self::Stop => reducer.stop(StopCause::Host, now),
            Self::Abort => reducer.stop(StopCause::Abort, now),
            Self::NextAttempt => reducer.next_attempt(now),
        }
    }
}
