//! What the reducer asks of whoever owns the process and the timers. Users never see these.

use serde::Serialize;
use ts_rs::TS;

use crate::{outcome::PromptEnding, signal::Signal};

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Output {
    Signal(Signal),
    Command(Command),
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "subtype", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Command {
    /// Hand this prompt to the CLI now.
    Send {
        prompt_id: String,
    },
    /// This prompt will never be handed over.
    Discard {
        prompt_id: String,
    },
    /// The prompt that was just offered is not accepted, and has ended.
    Refuse {
        ending: Box<PromptEnding>,
    },
    /// Take these prompts out of the CLI's queue, one by one.
    CancelQueued {
        prompt_ids: Vec<String>,
    },
    /// Interrupt, and call `interrupt_answered` when the CLI has answered.
    Interrupt {
        cancel_queued: bool,
    },
    /// Every interrupt that the host asked for has been answered, or had nothing to hit.
    InterruptsDone,
    StopTasks {
        task_ids: Vec<String>,
    },
    /// No more prompts will come.
    EndInput,
    /// End the process, at once if `force`, and then call `end`.
    Close {
        force: bool,
    },
    /// Wait, call `next_attempt`, and start a process like this.
    Retry(Relaunch),
    /// The loop throws the abort error that ended the stream.
    PassAbortOn,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Relaunch {
    pub delay_ms: u64,
    /// The session to resume, in place of whatever the options name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<String>,
    /// The prompt to send in place of the original.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<&'static str>,
    /// What is left of `maxBudgetUsd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_budget_usd: Option<f64>,
}
