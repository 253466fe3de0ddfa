//! Tool calls: which are running, which were denied, and whether any ran.

use super::{Reducer, tally::MAX_DENIALS};
use crate::{
    message::{Assistant, Denied, Key, STRUCTURED_OUTPUT_TOOL, User},
    outcome::{Denial, WarningCode},
    snapshot::Ask,
};

/// More calls than this are not told apart, which keeps memory flat.
const MAX_CALLS: usize = 256;

/// Calls without a result yet, and whether each is a subagent's.
#[derive(Default)]
pub struct Running(Vec<(Key, bool)>);

impl Running {
    pub fn contains(&self, call: Key) -> bool {
        self.0.iter().any(|(running, _)| *running == call)
    }

    pub fn has_main_call(&self) -> bool {
        self.0.iter().any(|(_, by_subagent)| !by_subagent)
    }

    pub fn has_subagent_call(&self) -> bool {
        self.0.iter().any(|(_, by_subagent)| *by_subagent)
    }

    pub fn end_turn(&mut self, subagents_live: bool) {
        self.0.retain(|(_, by_subagent)| *by_subagent && subagents_live);
    }

    fn start(&mut self, call: Key, by_subagent: bool) {
        if self.0.len() < MAX_CALLS && !self.contains(call) {
            self.0.push((call, by_subagent));
        }
    }

    fn finish(&mut self, call: Key) -> bool {
        let position = self.0.iter().position(|(running, _)| *running == call);
        position.map(|position| self.0.swap_remove(position)).is_some()
    }
}

/// One turn's calls. A call counts as run until it is known to be denied.
#[derive(Default)]
pub struct Calls {
    issued: Vec<Key>,
    /// Calls that cannot count: denied ones, and structured output.
    harmless: Vec<Key>,
    /// Some call is not in `issued`.
    pub untracked: bool,
    pub denials: Vec<Denial>,
    /// A person was asked during the turn.
    pub asked: bool,
}

impl Calls {
    pub fn ran(&self) -> bool {
        self.untracked || self.issued.iter().any(|call| !self.harmless.contains(call))
    }

    fn issue(&mut self, call: Key, is_harmless: bool) {
        if self.issued.len() == MAX_CALLS {
            self.untracked = true;
            return;
        }
        self.issued.push(call);
        self.harmless.extend(is_harmless.then_some(call));
    }

    /// Whether the denial is news.
    pub fn deny(&mut self, denied: &Denied) -> bool {
        let is_new = self.denials.len() < MAX_DENIALS
            && self.denials.iter().all(|known| known.tool_use_id != *denied.tool_use_id);
        if is_new {
            self.denials.push(denial(denied));
            self.harmless.extend(denied.tool_use_id.get().map(Key::of));
        }
        is_new
    }
}

fn denial(denied: &Denied) -> Denial {
    Denial { tool_name: denied.tool_name.to_string(), tool_use_id: denied.tool_use_id.to_string() }
}

impl Reducer {
    pub(super) fn on_assistant(&mut self, assistant: &Assistant) {
        let (reply, by_subagent) = (&assistant.message, assistant.parent_tool_use_id);
        let is_new = self.process.ledger.add_reply(reply.id, &reply.usage);
        if !by_subagent {
            // The CLI's own notices use no tokens, and can come between turns.
            let is_from_model = reply.usage.input_tokens != Some(0.0) || reply.usage.output_tokens != Some(0.0);
            self.on_main_reply(is_new && is_from_model);
        }
        for call in reply.content.iter().filter(|block| !block.name.is_empty()) {
            self.process.running.start(call.id, by_subagent);
            self.issue(call.id, &*call.name == STRUCTURED_OUTPUT_TOOL);
        }
    }

    fn issue(&mut self, call: Key, is_harmless: bool) {
        match self.process.turns.back_mut() {
            Some(turn) => turn.calls.issue(call, is_harmless),
            None => self.tally.tools_ran |= !is_harmless,
        }
    }

    /// A message that held a tool call could not be read.
    pub fn assume_tool_ran(&mut self) {
        self.issue(Key::default(), false);
    }

    pub(super) fn on_user(&mut self, user: &User) {
        for call in user.message.content.iter().map(|block| block.tool_use_id).filter(|call| !call.is_absent()) {
            // A result whose call was never seen still shows that there was one.
            if !self.process.running.finish(call) && !self.process.turns.is_empty() {
                self.issue(call, false);
            }
            self.process.asks.retain(|ask| Key::of(&ask.tool_use_id) != call);
            if !user.parent_tool_use_id {
                self.process.tasks.all_heard();
                if let Some(turn) = self.process.turns.back_mut() {
                    turn.has_last_word = false;
                }
            }
        }
    }

    pub(super) fn on_denied(&mut self, denied: &Denied) {
        let is_new = match self.process.turns.back_mut() {
            Some(turn) => turn.calls.deny(denied),
            None => {
                self.tally.add_denial(&denial(denied));
                true
            }
        };
        // Any other reason is a decision that someone made beforehand.
        if is_new && !matches!(&*denied.decision_reason_type, "rule" | "hook" | "classifier" | "mode") {
            self.warn_of_unasked_denial(denied);
        }
    }

    pub(super) fn warn_of_unasked_denial(&mut self, denied: &Denied) {
        let message = format!("{} was denied without anybody being asked.", &*denied.tool_name);
        self.warn(WarningCode::ToolDenied, message);
    }

    pub(super) fn open_ask(&mut self, ask: Ask) {
        self.note_person_asked();
        if self.process.asks.len() < MAX_CALLS {
            self.process.asks.push(ask);
        }
    }

    pub(super) fn note_person_asked(&mut self) {
        if let Some(turn) = self.process.turns.back_mut() {
            turn.calls.asked = true;
        }
    }

    /// The host's permission callback was called.
    pub fn ask_opened(&mut self, ask: Ask, now: f64) {
        self.step(now, |reducer| reducer.open_ask(ask));
    }

    /// It answered, or the CLI withdrew the question.
    pub fn ask_closed(&mut self, tool_use_id: &str, now: f64) {
        self.step(now, |reducer| {
            reducer.process.asks.retain(|ask| ask.tool_use_id != tool_use_id);
            reducer.process.deadlines.heard(now);
        });
    }
}
