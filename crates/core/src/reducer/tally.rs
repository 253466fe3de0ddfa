//! What the outcome needs from turns that are over.

use super::ledger::Spend;
use crate::{
    message::Payload,
    outcome::{Cost, Denial, Outcome, StartedBy, Turn, Usage, Warning},
    reason::Reason,
};

pub const MAX_DENIALS: usize = 256;
const MAX_WARNINGS: usize = 64;

#[derive(Default)]
pub struct Tally {
    pub turn_count: u64,
    pub session_id: Option<String>,
    pub transcript_damaged: bool,
    pub tools_ran: bool,
    /// Some turn did more than take note of a task.
    pub answered: bool,
    /// Why a prompt will never run, where that should fail or stop the run. The next prompt to start clears it.
    pub dropped_prompt: Option<Reason>,
    /// Why a job's input was faulty. Nothing clears it.
    pub bad_input: Option<Reason>,
    /// The first turn that did not succeed, from the last host turn on.
    first_setback: Option<Reason>,
    text: Option<Payload>,
    structured_output: Option<Payload>,
    denials: Vec<Denial>,
    warnings: Vec<Warning>,
    usage: Usage,
    usd: f64,
    inexact: bool,
}

impl Tally {
    pub fn add_turn(&mut self, turn: &Turn) {
        if turn.started_by == StartedBy::Host || !turn.prompt_ids.is_empty() {
            (self.first_setback, self.text, self.structured_output) = (None, None, None);
            self.answered = true;
        }
        self.first_setback = self.first_setback.take().or_else(|| turn.verdict.reason().cloned());
        self.text = turn.text.clone().or(self.text.take());
        self.structured_output = turn.structured_output.clone().or(self.structured_output.take());
        self.answered |= turn.text.is_some();
        self.tools_ran |= turn.tools_ran;
        for denial in &turn.denials {
            self.add_denial(denial);
        }
    }

    pub fn add_denial(&mut self, denial: &Denial) {
        let is_known = |known: &Denial| known.tool_use_id == denial.tool_use_id;
        if self.denials.len() < MAX_DENIALS && !self.denials.iter().any(is_known) {
            self.denials.push(denial.clone());
        }
    }

    pub fn add_spend(&mut self, spend: Spend, is_exact: bool) {
        self.usd += spend.usd;
        self.usage += spend.usage;
        self.inexact |= !is_exact;
    }

    pub fn add_warning(&mut self, warning: &Warning) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(warning) {
            self.warnings.push(warning.clone());
        }
    }

    /// Why the run has not succeeded so far.
    pub fn verdict(&self) -> Option<&Reason> {
        self.bad_input.as_ref().or(self.first_setback.as_ref()).or(self.dropped_prompt.as_ref())
    }

    /// The next attempt is judged on its own turns.
    pub fn forget_verdict(&mut self) {
        (self.first_setback, self.dropped_prompt, self.answered) = (None, None, false);
        (self.text, self.structured_output) = (None, None);
    }

    pub fn cost(&self, all_billed: bool) -> Cost {
        Cost { usd: Cost::rounded(self.usd), complete: all_billed && !self.inexact }
    }

    pub fn take_outcome(&mut self, reason: Option<Reason>, resumable: bool, attempts: u32) -> Outcome {
        Outcome {
            verdict: reason.into(),
            text: self.text.take(),
            structured_output: self.structured_output.take(),
            turn_count: self.turn_count,
            session_id: self.session_id.clone(),
            resumable,
            tools_ran: self.tools_ran,
            denials: std::mem::take(&mut self.denials),
            usage: self.usage,
            cost: self.cost(true),
            warnings: std::mem::take(&mut self.warnings),
            attempts,
        }
    }
}
