//! One run over several attempts. The user sees one prompt with one ending, and no `settled` in between.

use super::{Process, Reducer, ledger::Past};
use crate::{
    command::{Command, Output, Relaunch},
    outcome::{Cost, Turn, WarningCode},
    reason::{
        COMPACT_RULE, Category, Reason,
        catalogue::{RESUME_TARGET_NOT_FOUND, SESSION_ID_IN_USE},
    },
    retry::{self, CONTINUE_PROMPT, Cause, GiveUp, RetryPolicy, Setback},
    settings::{Launch, MINUTE, Mode, Settings},
    signal::{RetriedBy, Retrying, Signal},
};

const MAX_WAIT: f64 = 15.0 * MINUTE;
/// The CLI writes its transcript a moment late, so one that is killed sooner than this may not have saved the prompt.
const TRANSCRIPT_LAG: f64 = 500.0;

pub struct Attempts {
    policy: Option<RetryPolicy>,
    streamed_prompt: bool,
    keeps_transcript: bool,
    /// The conversation was there before this run.
    has_past: bool,
    max_budget_usd: Option<f64>,
    number: u32,
    is_waiting: bool,
    /// The next process belongs to the same attempt.
    starts_over: bool,
    /// This process resumes a session of the run's own choosing.
    resumes_own_session: bool,
    /// An earlier attempt left the prompt in the session.
    prompt_is_saved: bool,
    /// The CLI could not find the session.
    session_is_gone: bool,
    /// The id of the first attempt's prompt, which stands for those of later attempts.
    prompt_id: Option<String>,
    prompt_has_ended: bool,
    /// Signals that are true only if no attempt follows.
    held: Vec<Signal>,
}

impl Attempts {
    pub fn new(settings: &Settings, launch: &Launch) -> Self {
        Self {
            policy: settings
                .retry
                .map(|policy| RetryPolicy { max_wait_ms: policy.max_wait_ms.or(Some(MAX_WAIT)), ..policy }),
            streamed_prompt: launch.streamed_prompt,
            keeps_transcript: launch.keeps_transcript,
            has_past: launch.resumes || settings.resume.is_some(),
            max_budget_usd: launch.max_budget_usd,
            number: 1,
            is_waiting: false,
            starts_over: false,
            resumes_own_session: false,
            prompt_is_saved: false,
            session_is_gone: false,
            prompt_id: None,
            prompt_has_ended: false,
            held: Vec::new(),
        }
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    fn can_retry(&self) -> bool {
        self.policy.is_some() && !self.streamed_prompt
    }

    pub fn prompt_offered(&mut self, id: &str) {
        if self.can_retry() {
            self.prompt_id.get_or_insert_with(|| id.to_owned());
        }
    }

    pub fn public_id(&self, id: String) -> String {
        self.prompt_id.clone().unwrap_or(id)
    }

    fn rename_prompts(&self, turn: &mut Turn) {
        turn.prompt_ids.iter_mut().for_each(|id| *id = self.public_id(std::mem::take(id)));
    }

    /// The signal as the user should see it, unless it must wait for the decision to retry.
    pub fn filter(&mut self, mut signal: Signal, verdict: Option<&Reason>) -> Option<Signal> {
        if !self.can_retry() {
            return Some(signal);
        }
        let must_wait = match &mut signal {
            Signal::TurnEnded(ended) => {
                self.rename_prompts(&mut ended.turn);
                false
            }
            Signal::PromptEnded(_) if self.prompt_has_ended => return None,
            Signal::PromptEnded(ending) => {
                ending.prompt_id = self.public_id(std::mem::take(&mut ending.prompt_id));
                ending.turn.iter_mut().for_each(|turn| self.rename_prompts(turn));
                // Only the last attempt speaks for the prompt.
                self.held.clear();
                self.prompt_has_ended = ending.turn.is_some() && !ending.verdict.is_transient();
                !self.prompt_has_ended
            }
            Signal::Settled(_) => verdict.is_some_and(|reason| reason.remedy.is_transient()),
            _ => false,
        };
        if !must_wait {
            return Some(signal);
        }
        self.held.push(signal);
        None
    }
}

impl Reducer {
    pub(super) fn begin_run(&mut self) {
        self.process.deadlines.heard(self.now);
        self.process.ledger.past = if self.attempts.has_past { Past::Unknown } else { Past::Nothing };
        self.tally.session_id = self.settings.resume.clone();
    }

    /// How to start the first process.
    pub fn first_launch(&self) -> Relaunch {
        let resume = self.settings.resume.clone();
        Relaunch { delay_ms: 0, prompt: resume.is_some().then_some(CONTINUE_PROMPT), resume, max_budget_usd: None }
    }

    /// A session that lacks the job's prompt must not be asked to continue: it would carry on with an older task.
    pub(super) fn is_resumable(&self, reason: Option<&Reason>) -> bool {
        self.has_session() && !reason.is_some_and(|reason| self.may_lack_prompt(reason))
    }

    fn may_lack_prompt(&self, reason: &Reason) -> bool {
        let is_crash = reason.category == Category::Crash;
        let ended_too_soon = self.process.first_turn_at.is_none_or(|at| is_crash && self.now - at < TRANSCRIPT_LAG);
        let carries_prompt = self.mode == Mode::Job && !self.attempts.prompt_is_saved && self.settings.resume.is_none();
        carries_prompt && self.attempts.has_past && (ended_too_soon || reason.evidence.rule == COMPACT_RULE)
    }

    fn has_session(&self) -> bool {
        let is_kept =
            self.attempts.keeps_transcript && !self.attempts.session_is_gone && !self.tally.transcript_damaged;
        is_kept && self.tally.session_id.is_some()
    }

    pub(super) fn release_held_signals(&mut self) {
        self.output.extend(self.attempts.held.drain(..).map(Output::Signal));
    }

    /// Orders another attempt, if one is safe and may help.
    pub(super) fn retry(&mut self, reason: Option<&Reason>, jitter: f64) -> bool {
        let Some(reason) = reason else { return false };
        let is_gone = reason.is(RESUME_TARGET_NOT_FOUND);
        self.attempts.session_is_gone = is_gone;
        // A stall is the only stop that nobody asked for.
        let is_stopped = self.stopping.as_ref().is_some_and(|stopping| !stopping.reason.remedy.is_transient());
        let Some(policy) = self.attempts.policy.filter(|_| !is_stopped) else { return false };
        // An earlier attempt elsewhere may have run tools.
        let tools_may_have_run = self.tally.tools_ran || self.settings.resume.is_some();
        let max_budget_usd =
            self.attempts.max_budget_usd.map(|budget| Cost::rounded(budget - self.tally.cost(true).usd));

        if reason.is(SESSION_ID_IN_USE) && self.attempts.number > 1 {
            return self.skip_retry(
                "an attempt that was killed at once left its fixed sessionId taken, with nothing to resume",
            );
        }
        if is_gone && self.attempts.resumes_own_session {
            if tools_may_have_run {
                return self.skip_retry("tools ran, and the CLI had not saved the session");
            }
            self.attempts.starts_over = true;
            self.tally.session_id = None;
            return self.relaunch(Relaunch { delay_ms: 0, resume: None, prompt: None, max_budget_usd });
        }
        let cause =
            Cause { category: reason.category, remedy: reason.remedy, resets_at: reason.resets_at.map(|at| at as f64) };
        // With no tool to repeat, a session that may lack the prompt is given it again.
        let may_lack_prompt = self.may_lack_prompt(reason);
        let resumable = self.has_session() && !(may_lack_prompt && tools_may_have_run);
        let session_id = self.tally.session_id.clone();
        let setback = Setback { reason: Some(cause), session_id, resumable, tools_ran: tools_may_have_run };
        let next = match retry::next_attempt(setback, self.attempts.number, policy, self.now, jitter) {
            Err(GiveUp::Useless | GiveUp::OutOfAttempts) => return false,
            _ if self.attempts.streamed_prompt => return self.skip_retry("a streamed prompt cannot be replayed"),
            Err(GiveUp::NothingToResume) => {
                return self.skip_retry("tools ran, and there is no saved session to resume");
            }
            Err(GiveUp::WaitTooLong) => return self.skip_retry("the wait for the quota is longer than maxWaitMs"),
            Ok(_) if max_budget_usd.is_some_and(|left| left <= 0.0) => return self.skip_retry("maxBudgetUsd is spent"),
            Ok(next) => next,
        };
        let prompt = (next.resume.is_some() && !may_lack_prompt).then_some(CONTINUE_PROMPT);
        self.attempts.prompt_is_saved = prompt.is_some();
        let (attempt, delay_ms) = (self.attempts.number, next.delay_ms);
        self.emit(Signal::Retrying(Retrying { by: RetriedBy::Turnstate, reason: reason.clone(), attempt, delay_ms }));
        let was_killed = reason.category == Category::Crash;
        let totals = self.process.ledger.totals().filter(|_| !was_killed && next.resume.is_some());
        self.relaunch(Relaunch { delay_ms, resume: next.resume, prompt, max_budget_usd });
        if let Some(totals) = totals {
            self.process.ledger.past = Past::Known(totals);
        }
        true
    }

    fn skip_retry(&mut self, why: &str) -> bool {
        self.warn(WarningCode::RetrySkipped, format!("Not retried: {why}."));
        false
    }

    fn relaunch(&mut self, relaunch: Relaunch) -> bool {
        self.attempts.held.retain(|signal| !matches!(signal, Signal::Settled(_)));
        self.attempts.resumes_own_session = relaunch.resume.is_some();
        self.attempts.session_is_gone = false;
        self.attempts.is_waiting = true;
        self.process = Process::default();
        self.process.ledger.past =
            if relaunch.resume.is_some() || self.attempts.has_past { Past::Unknown } else { Past::Nothing };
        self.stopping = None;
        self.command(Command::Retry(relaunch));
        true
    }

    /// The wait is over, and a new process starts.
    pub fn next_attempt(&mut self, now: f64) {
        let attempts = &mut self.attempts;
        attempts.number += u32::from(!std::mem::take(&mut attempts.starts_over));
        attempts.is_waiting = false;
        self.tally.forget_verdict();
        self.step(now, |reducer| reducer.process.deadlines.heard(now));
    }
}
