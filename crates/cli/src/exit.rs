//! Exit codes.

use std::io::{self, ErrorKind, Write};

use turnstate_core::{
    outcome::Outcome,
    reason::{Remedy, catalogue::NOT_STREAM_JSON},
};

use crate::terminal::plain;

pub const SUCCEEDED: u8 = 0;
pub const USAGE: u8 = 2;
const STOPPED: u8 = 130;
/// What a shell reports for a program that SIGPIPE ended. It must not look like a success.
const PIPE_CLOSED: u8 = 141;

pub const HELP: &str = "Exit codes of watch and exec:
    0  succeeded
   75  failed, and safe to run again
   76  failed for a passing cause after tools ran: resume the session
   78  the setup or the environment needs fixing
  130  stopped
    1  any other failure
    2  wrong usage or unreadable input
  141  the output was closed";

pub fn of_outcome(outcome: &Outcome) -> u8 {
    let Some(reason) = outcome.verdict.reason() else { return SUCCEEDED };
    match reason.remedy {
        _ if reason.code == NOT_STREAM_JSON.code => USAGE,
        _ if reason.is_stop() => STOPPED,
        Remedy::Retry | Remedy::Wait => 75,
        Remedy::Resume => 76,
        Remedy::FixSetup | Remedy::FixEnvironment => 78,
        Remedy::NewSession | Remedy::Inspect | Remedy::None => 1,
    }
}

/// Says what went wrong, unless nobody is listening any more.
pub fn of_error(error: &io::Error) -> u8 {
    if error.kind() == ErrorKind::BrokenPipe {
        return PIPE_CLOSED;
    }
    let _ = writeln!(io::stderr(), "turnstate: {}", plain(&error.to_string()));
    USAGE
}
