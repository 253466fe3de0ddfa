//! The state, which is a level, and `settled`.
//!
//! A bare `idle` is not the end of work: a task or a prompt may be pending, and the task set empties just before
//! the turn that it starts. So work is settled once the CLI has said `idle` since the last change to the tasks, and
//! no turn, prompt or ask is open. That makes the order of `idle` and its result irrelevant.

use super::{Process, Reducer, prompts::Stage};
use crate::{
    outcome::WarningCode,
    signal::{Settled, Signal, StateChanged},
    snapshot::State,
};

/// The usual changes of state, and what causes each. The docs' diagram is drawn from this.
pub const TRANSITIONS: &[(State, State, &str)] = &[
    (State::Idle, State::Running, "a prompt, a task's report or a wake-up"),
    (State::Running, State::RequiresAction, "a tool needs approval"),
    (State::RequiresAction, State::Running, "the person answers"),
    (State::Running, State::Idle, "no turn is left to run"),
    (State::Idle, State::RequiresAction, "a background subagent asks"),
];

#[derive(Default)]
pub struct Level {
    /// The CLI sends state events.
    pub is_reported: bool,
    warned_of_inference: bool,
    /// Work has begun since the last `settled`.
    pub unsettled: bool,
    /// The CLI said `idle` and no turn has opened since.
    idle_stands: bool,
    /// The CLI left `idle` and no turn has opened since: work is coming that nothing else shows yet.
    pub work_announced: bool,
}

impl Level {
    pub fn turn_opened(&mut self) {
        (self.unsettled, self.idle_stands, self.work_announced) = (true, false, false);
    }
}

impl Process {
    pub(super) fn is_quiet(&self) -> bool {
        self.turns.is_empty() && self.prompts.is_empty() && self.tasks.is_empty() && self.asks.is_empty()
    }

    pub(super) fn said_idle(&self) -> bool {
        self.level.idle_stands
    }

    /// Takes the CLI's silence to mean that no turn follows.
    pub(super) fn presume_idle(&mut self) {
        self.tasks.no_report_follows();
        self.tasks.changed = false;
    }
}

impl Reducer {
    pub(super) fn on_state(&mut self, word: &str) {
        let Some(state) = State::from_word(word) else { return };
        let process = &mut self.process;
        let was_busy = process.level.is_reported && self.state != Some(State::Idle);
        process.level.is_reported = true;
        process.level.idle_stands = state == State::Idle;
        // Raw output shows an ask but not its answer.
        if state != State::RequiresAction && !self.mode.owns_input() {
            process.asks.clear();
        }
        match state {
            State::Idle => {
                process.level.work_announced = false;
                process.deadlines.prompt_is_fresh = false;
                process.presume_idle();
            }
            State::Running => process.level.work_announced |= !was_busy && process.turns.is_empty(),
            State::RequiresAction => self.note_person_asked(),
        }
        self.set_state(state, false);
    }

    pub(super) fn infer_state(&mut self) {
        let process = &self.process;
        if process.level.is_reported || process.first_turn_at.is_none() {
            return;
        }
        let has_work = !process.turns.is_empty() || process.tasks.live_subagents() > 0;
        let will_go_on = process.tasks.notification_due
            || process.prompts.count(Stage::Queued) + process.prompts.count(Stage::Starting) > 0;
        let state = match self.state {
            _ if !process.asks.is_empty() => State::RequiresAction,
            Some(State::Running) if will_go_on => State::Running,
            _ if has_work => State::Running,
            _ => State::Idle,
        };
        if !std::mem::replace(&mut self.process.level.warned_of_inference, true) {
            let message = "There are no state events, so the state is inferred. They need stream-json output and CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1, which withSignals() and exec set.";
            self.warn(WarningCode::StateEventsMissing, message.to_owned());
        }
        self.set_state(state, true);
    }

    fn set_state(&mut self, state: State, inferred: bool) {
        let previous = self.state.replace(state);
        if previous != Some(state) {
            self.emit(Signal::StateChanged(StateChanged { state, previous, inferred }));
        }
    }

    pub(super) fn settle_if_due(&mut self) {
        let process = &self.process;
        let was_cut_off = self.stopping.as_ref().is_some_and(|stopping| stopping.cuts_work);
        if !process.level.unsettled || !process.is_quiet() || was_cut_off {
            return;
        }
        let nothing_follows = match process.level.is_reported {
            true => process.level.idle_stands && !process.tasks.changed,
            false => !process.tasks.notification_due && !process.prompts.wakeup_due,
        };
        if nothing_follows {
            self.process.level.unsettled = false;
            self.emit(Signal::Settled(Settled { waiting_on: self.waiting_on() }));
        }
    }
}
