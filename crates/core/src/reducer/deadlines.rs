//! What the run is doing, and how long it may be silent about it.

use super::{Reducer, StopCause, prompts::Stage};
use crate::{
    command::Command,
    outcome::WarningCode,
    settings::OnStall,
    signal::{Signal, Stalled},
    snapshot::{Activity, State},
};

const HEARTBEAT_INTERVAL: f64 = 30_000.0;
/// How long a CLI that is idle may take to show that it has something left to say.
const IDLE_GRACE: f64 = 10_000.0;
/// How long stopped shells get to end before the process is closed on them.
const TASK_STOP_GRACE: f64 = 5000.0;
/// Deltas do not reach the reducer, so it asks this often in each allowance whether any came.
const CHECKS_PER_ALLOWANCE: f64 = 8.0;

#[derive(Default)]
pub struct Deadlines {
    last_heard: f64,
    stall_reported: bool,
    /// When the CLI said that it will try again.
    pub retry_at: Option<f64>,
    last_turn_end: Option<f64>,
    tasks_stopped_at: Option<f64>,
    /// The CLI has not said `idle` since a prompt was sent.
    pub prompt_is_fresh: bool,
}

impl Deadlines {
    pub fn heard(&mut self, at: f64) {
        self.last_heard = self.last_heard.max(at);
        self.stall_reported = false;
    }

    pub fn turn_ended(&mut self, now: f64) {
        (self.retry_at, self.last_turn_end, self.tasks_stopped_at) = (None, Some(now), None);
    }
}

impl Reducer {
    pub(super) fn activity(&self, now: f64) -> Activity {
        let process = &self.process;
        let level = &process.level;
        if self.ended {
            Activity::Idle
        } else if self.attempts.is_waiting() || process.deadlines.retry_at.is_some_and(|at| now <= at) {
            Activity::Retrying
        } else if !process.asks.is_empty() || (level.is_reported && self.state == Some(State::RequiresAction)) {
            Activity::Person
        } else if process.compacting {
            Activity::Compacting
        } else if !process.turns.is_empty() {
            if process.running.has_main_call() { Activity::Tool } else { Activity::Model }
        } else if !process.prompts.is_empty() {
            Activity::Starting
        } else if !process.tasks.is_empty() {
            Activity::Background
        } else if level.unsettled && self.state == Some(State::Running)
            || level.work_announced
            || !(process.has_spoken || self.mode.owns_input())
        {
            Activity::Starting
        } else {
            Activity::Idle
        }
    }

    /// When to call `tick` next. Calling it earlier does no harm.
    pub fn deadline(&self) -> Option<f64> {
        if self.ended || self.attempts.is_waiting() {
            return None;
        }
        if let Some(stopping) = &self.stopping {
            return stopping.close_at;
        }
        let check_at = self.now + self.settings.stall_after() / CHECKS_PER_ALLOWANCE;
        let stall = self.stall_at().map(|at| at.min(check_at));
        [stall, self.idle_grace_ends_at(), self.background_ends_at()].into_iter().flatten().reduce(f64::min)
    }

    /// Something came that is not pushed, such as a delta or part of a line.
    pub fn heard(&mut self, at: f64) {
        self.now = self.now.max(at);
        self.process.deadlines.heard(at);
    }

    /// `heard_at` is when something last came that was not pushed, such as a delta, if anything did.
    pub fn tick(&mut self, now: f64, heard_at: Option<f64>) {
        if self.attempts.is_waiting() {
            return;
        }
        self.step(now, |reducer| {
            let is_due = |at: Option<f64>| at.is_some_and(|at| at <= now);
            if let Some(at) = heard_at {
                reducer.process.deadlines.heard(at);
            }
            if let Some(stopping) = &reducer.stopping {
                if is_due(stopping.close_at) {
                    reducer.close();
                }
            } else if is_due(reducer.idle_grace_ends_at()) {
                reducer.take_idle_at_its_word();
            } else if is_due(reducer.background_ends_at()) {
                reducer.stop_background();
            } else if is_due(reducer.stall_at()) {
                reducer.report_stall();
            }
        });
    }

    fn stall_at(&self) -> Option<f64> {
        let deadlines = &self.process.deadlines;
        let explained = match self.activity(self.now) {
            Activity::Person | Activity::Idle => return None,
            // A shell may be silent for as long as it likes. `backgroundTimeoutMs` bounds that.
            Activity::Background if self.process.tasks.live_subagents() == 0 => return None,
            Activity::Tool if self.process.cli.sends_heartbeats() => HEARTBEAT_INTERVAL,
            _ => 0.0,
        };
        let silent_from = deadlines.last_heard.max(deadlines.retry_at.unwrap_or(0.0));
        (!deadlines.stall_reported).then(|| silent_from + explained + self.settings.stall_after())
    }

    /// A tool is running, or may be, and nothing would show that it is alive.
    fn may_be_rightly_silent(&self) -> bool {
        let (running, has_subagent) = (&self.process.running, self.process.tasks.live_subagents() > 0);
        if self.process.cli.sends_heartbeats() {
            // Only calls of the main conversation have heartbeats.
            !running.has_main_call() && has_subagent && running.has_subagent_call()
        } else {
            running.has_main_call() || has_subagent
        }
    }

    fn report_stall(&mut self) {
        self.process.deadlines.stall_reported = true;
        let (activity, silent_ms) = (self.activity(self.now), (self.now - self.process.deadlines.last_heard) as u64);
        self.emit(Signal::Stalled(Stalled { activity, silent_ms, waiting_on: self.waiting_on() }));
        let by_default = self.mode.owns_input() && !self.may_be_rightly_silent();
        if self.settings.on_stall.map_or(by_default, |choice| choice == OnStall::Stop) {
            self.begin_stop(StopCause::Stalled { activity, silent_ms });
        }
    }

    /// The CLI is idle, yet something that it should have closed is open.
    fn idle_grace_ends_at(&self) -> Option<f64> {
        let process = &self.process;
        let is_idle = match process.level.is_reported {
            true => process.said_idle() && !process.deadlines.prompt_is_fresh,
            false => process.turns.is_empty() && process.prompts.outstanding() == 0,
        };
        let has_loose_end = !process.turns.is_empty()
            || process.prompts.count(Stage::Sent) > 0
            || process.tasks.notification_due
            || (process.tasks.changed && process.level.unsettled);
        let is_due = is_idle && has_loose_end && process.tasks.is_empty() && process.asks.is_empty();
        is_due.then_some(process.deadlines.last_heard + IDLE_GRACE)
    }

    fn take_idle_at_its_word(&mut self) {
        while !self.process.turns.is_empty() {
            let spend = self.process.ledger.recover();
            self.tally.add_spend(spend, false);
            self.lose_oldest_turn();
        }
        for id in self.process.prompts.ids() {
            if self.process.prompts.stage(&id) == Some(Stage::Sent) {
                self.drop_prompt(&id, "The CLI went idle without taking the prompt up.");
            }
        }
        self.process.presume_idle();
    }

    fn background_ends_at(&self) -> Option<f64> {
        let (process, deadlines) = (&self.process, &self.process.deadlines);
        let only_shells = self.activity(self.now) == Activity::Background && process.tasks.live_subagents() == 0;
        let timeout = self.settings.background_timeout(self.mode).filter(|_| only_shells)?;
        deadlines.tasks_stopped_at.map(|at| at + TASK_STOP_GRACE).or(deadlines.last_turn_end.map(|at| at + timeout))
    }

    fn stop_background(&mut self) {
        if self.process.deadlines.tasks_stopped_at.replace(self.now).is_some() {
            return self.begin_stop(StopCause::Host);
        }
        let task_ids = self.process.tasks.ids();
        let message =
            format!("Background tasks outlasted backgroundTimeoutMs and were stopped: {}.", task_ids.join(", "));
        self.warn(WarningCode::BackgroundTimeout, message);
        self.command(Command::StopTasks { task_ids });
    }
}
