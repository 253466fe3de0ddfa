//! Thrown errors and process exits. The cause outranks the signal or exit code that it produced.

use super::{
    Phase, Reason,
    api::Failure,
    catalogue::*,
    result::of_startup_code,
    text::{self, Pattern},
};
use crate::message::Thrown;

const ERROR_RESULT: &str = "Claude Code returned an error result: ";

static ABORT: Pattern =
    Pattern::new(r"^(claude code process aborted by user|(this |the )?operation (was )?aborted\.?)$");
static EXIT: Pattern = Pattern::new(r"process (?:exited with code (\d+)|terminated by signal (\w+))");
static TRANSPORT: Pattern = Pattern::new(
    r"transport is not ready|cannot write to (terminated )?process|query closed before|write EPIPE|failed to write to process",
);

/// `phase` is `None` where the value is judged on its own.
pub fn of_thrown(thrown: &Thrown, phase: Option<Phase>, now: f64) -> Reason {
    let reason = decide(thrown, phase, now);
    let phase = phase.unwrap_or(reason.phase);
    reason.during(phase).citing_number("exitCode", thrown.exit_code).citing([
        ("errorClass", &*thrown.error_class),
        ("signal", &*thrown.signal),
        ("code", &*thrown.code),
    ])
}

fn decide(thrown: &Thrown, phase: Option<Phase>, now: f64) -> Reason {
    let (message, class) = (&*thrown.message, &*thrown.error_class);
    let by_class = |row| Reason::new(row, "error_class", message);
    if let Some(code) = thrown.startup_failure_reason.get() {
        return of_startup_code(code, message.trim_start_matches(ERROR_RESULT));
    }
    match class {
        "aborted" => by_class(ABORTED),
        "error_result" => of_error_result(thrown, now),
        "process_exited_nonzero" | "process_killed_by_signal" => of_exit(thrown, phase),
        "initialize_timeout" => by_class(INITIALIZE_TIMEOUT).during(Phase::Startup),
        "control_request_failed" => by_class(CONTROL_REQUEST_FAILED),
        "executable_not_found" => by_class(EXECUTABLE_NOT_FOUND).during(Phase::Startup),
        "executable_launch_failed" => {
            let missing_cwd = text::first_match(&text::STARTUP, message, |row| row == CWD_UNAVAILABLE);
            by_class(missing_cwd.unwrap_or(EXECUTABLE_LAUNCH_FAILED)).during(Phase::Startup)
        }
        "" => of_unclassed(thrown, phase, now),
        other => Reason::unrecognised(other, message),
    }
}

/// Errors of SDKs before 0.3.274, and errors that are not the SDK's at all.
fn of_unclassed(thrown: &Thrown, phase: Option<Phase>, now: f64) -> Reason {
    let message = &*thrown.message;
    if message.starts_with(ERROR_RESULT) {
        of_error_result(thrown, now)
    } else if &*thrown.name == "AbortError" || ABORT.matches(message) {
        Reason::new(ABORTED, "error_text", message)
    } else if EXIT.matches(message) {
        of_exit(thrown, phase)
    } else if let Some(reason) = of_stderr(&thrown.stderr, phase).or_else(|| of_stderr(message, phase)) {
        reason
    } else if TRANSPORT.matches(message) {
        Reason::new(if phase == Some(Phase::Turn) { PROCESS_DIED } else { PROCESS_EXITED }, "error_text", message)
    } else {
        Reason::unrecognised("", if message.is_empty() { "Something without a message was thrown." } else { message })
    }
}

fn of_error_result(thrown: &Thrown, now: f64) -> Reason {
    let words = thrown.message.trim_start_matches(ERROR_RESULT);
    let failure = Failure { api_error: &thrown.api_error, words, ..Failure::default() };
    let is_from_api = words.starts_with("API Error") || !thrown.api_error.is_empty();
    let by_cli_text = || {
        let in_turn = text::first_match(&text::TURN, words, |_| true).map(|row| Reason::new(row, "turn_text", words));
        in_turn.or_else(|| of_startup_text(words))
    };
    (!is_from_api).then(by_cli_text).flatten().unwrap_or_else(|| failure.reason_or_unknown("", now))
}

fn of_exit(thrown: &Thrown, phase: Option<Phase>) -> Reason {
    let (summary, stderr) = thrown.message.split_once(" stderr: ").unwrap_or((&thrown.message, ""));
    let stderr = thrown.stderr.get().unwrap_or(stderr).trim();
    let [code, signal] = EXIT.groups(summary).unwrap_or_default();
    let code = thrown.exit_code.map(|code| code as u32).or(code.parse().ok());
    let signal = thrown.signal.get().unwrap_or(signal);
    let row = match (signal, code) {
        ("SIGINT", _) | ("", Some(130)) => INTERRUPTED,
        // A shell reports death by signal as 128 plus its number.
        ("", Some(129..160)) => PROCESS_KILLED,
        ("", _) => match of_stderr(stderr, phase) {
            Some(reason) => return reason,
            None if phase == Some(Phase::Turn) => PROCESS_DIED,
            None => PROCESS_EXITED,
        },
        _ => PROCESS_KILLED,
    };
    // The end of stderr is what came just before the exit.
    let tail = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(1500))..];
    let tail = if tail.len() < stderr.len() {
        tail.split_once(char::is_whitespace).map_or("", |(_, whole)| whole)
    } else {
        tail
    };
    Reason::new(row, "exit", &if tail.is_empty() { summary.to_owned() } else { format!("{summary} stderr: {tail}") })
}

/// A cause that stderr names. Once a turn has opened, start-up complaints there are old news.
pub fn of_stderr(stderr: &str, phase: Option<Phase>) -> Option<Reason> {
    match phase {
        Some(Phase::Turn) => {
            text::first_match(&text::TURN, stderr, |row| row == DISK_FULL).map(|row| Reason::new(row, "stderr", stderr))
        }
        _ => of_startup_text(stderr),
    }
}

pub fn of_startup_text(words: &str) -> Option<Reason> {
    text::first_match(&text::STARTUP, words, |_| true)
        .map(|row| Reason::new(row, "startup_text", words).during(Phase::Startup))
}
