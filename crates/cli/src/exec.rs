//! `exec`: runs the CLI, and joins its stdout, stderr and exit status into one outcome.

use std::{
    io::{self, ErrorKind},
    process::{ExitStatus, Stdio},
};

use tokio::{
    io::AsyncReadExt,
    process::{Child, Command},
};
use turnstate_core::{
    message::Thrown,
    settings::{Launch, SWITCHES},
};

use crate::{
    args::View,
    child::{self, Stop, StopSignals, Target},
    clock::{now, sleep_until},
    follow::Follower,
    read::CHUNK_BYTES,
};

/// How long the CLI gets to end, and to end its tools, before it is killed.
const EXIT_GRACE_MS: f64 = 3000.0;
/// A process that the CLI left behind can hold its pipes open.
const PIPE_GRACE_MS: f64 = 250.0;
const STDERR_KEPT: usize = 16 << 10;

pub async fn exec(mut command: Vec<String>, view: &View) -> io::Result<u8> {
    add_output_flags(&mut command)?;
    let mut signals = StopSignals::listen()?;
    let keeps_transcript = !command.iter().any(|arg| arg == "--no-session-persistence");
    let mut follower = Follower::new(view, Launch { keeps_transcript, ..Launch::unseen() });
    let spawned = child::spawn(
        Command::new(&command[0])
            .args(&command[1..])
            .envs(SWITCHES)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true),
    );
    let (mut child, target) = match spawned {
        Ok(spawned) => spawned,
        Err(error) => {
            let class =
                if error.kind() == ErrorKind::NotFound { "executable_not_found" } else { "executable_launch_failed" };
            let message = format!("Cannot run {}: {error}", command[0]);
            return follower
                .end(Some(&Thrown { error_class: class.into(), message: (*message).into(), ..Thrown::default() }), "");
        }
    };
    let supervised = supervise(&mut child, &target, &mut signals, &mut follower).await;
    if supervised.is_err() {
        target.send(&mut child, Stop::Terminate);
        tokio::select! { _ = child.wait() => {}, () = sleep_until(Some(now() + EXIT_GRACE_MS)) => {} }
    }
    target.send(&mut child, Stop::Kill);
    let (status, stderr) = supervised?;

    let signal = child::signal_name(status);
    let message = match signal {
        Some(signal) => format!("The process was terminated by signal {signal}."),
        None => format!("The process exited with code {}.", status.code().unwrap_or_default()),
    };
    let thrown = Thrown {
        error_class: if signal.is_some() { "process_killed_by_signal" } else { "process_exited_nonzero" }.into(),
        message: (*message).into(),
        signal: signal.unwrap_or_default().into(),
        exit_code: status.code().map(f64::from),
        ..Thrown::default()
    };
    follower.end((!status.success()).then_some(&thrown), &String::from_utf8_lossy(&stderr))
}

/// Reads until the child has exited and its pipes are drained. Gives the exit status and the end of stderr.
async fn supervise(
    child: &mut Child,
    target: &Target,
    signals: &mut StopSignals,
    follower: &mut Follower,
) -> io::Result<(ExitStatus, Vec<u8>)> {
    let (mut stdout, mut stderr) = child.stdout.take().zip(child.stderr.take()).ok_or(ErrorKind::NotConnected)?;
    let (mut chunk, mut tail) = (Vec::with_capacity(CHUNK_BYTES), Vec::new());
    let (mut stdout_is_open, mut stderr_is_open) = (true, true);
    let (mut status, mut kill_at, mut give_up_at) = (None, None, None);
    loop {
        if let Some(status) = status.filter(|_| !stdout_is_open && !stderr_is_open) {
            return Ok((status, tail));
        }
        tokio::select! {
            biased;
            stop = signals.next() => {
                target.send(child, stop);
                kill_at.get_or_insert(now() + EXIT_GRACE_MS);
                follower.stop()?;
            }
            () = sleep_until(kill_at) => {
                target.send(child, Stop::Kill);
                kill_at = Some(f64::MAX);
            }
            exited = child.wait(), if status.is_none() => {
                status = Some(exited?);
                give_up_at = Some(now() + PIPE_GRACE_MS);
                target.send(child, Stop::Terminate);
            }
            read = stdout.read_buf(&mut chunk), if stdout_is_open => {
                stdout_is_open = read? > 0;
                follower.push(&chunk)?;
                chunk.clear();
            }
            read = stderr.read_buf(&mut tail), if stderr_is_open => {
                let length = read?;
                stderr_is_open = length > 0;
                follower.printer.child_stderr(&String::from_utf8_lossy(&tail[tail.len() - length..]));
                tail.drain(..tail.len().saturating_sub(STDERR_KEPT));
                tail.reserve(STDERR_KEPT);
            }
            () = sleep_until(give_up_at) => (stdout_is_open, stderr_is_open) = (false, false),
            () = sleep_until(follower.reducer.deadline()) => follower.tick()?,
        }
        if follower.should_close && kill_at.is_none() {
            target.send(child, Stop::Terminate);
            kill_at = Some(now() + EXIT_GRACE_MS);
        }
    }
}

/// Adds them last, so that they reach the CLI behind `npx` or `node`, but before any `--`.
fn add_output_flags(command: &mut Vec<String>) -> io::Result<()> {
    let end = command
        .iter()
        .rposition(|arg| arg == "--")
        .filter(|&at| has_print_flag(&command[..at]) || !has_print_flag(command));
    let flags = &command[1..end.unwrap_or(command.len()).max(1)];
    let format = flags.iter().enumerate().rev().find_map(|(at, flag)| match flag.strip_prefix("--output-format")? {
        "" => flags.get(at + 1).map(String::as_str),
        joined => joined.strip_prefix('='),
    });
    if let Some(format) = format.filter(|format| !matches!(*format, "stream-json" | "json")) {
        return Err(io::Error::other(format!(
            "--output-format {format} cannot be followed: leave the flag out, or use stream-json"
        )));
    }
    let wanted = [
        ("--print", !has_print_flag(flags)),
        ("--output-format", format.is_none()),
        ("stream-json", format.is_none()),
        ("--verbose", !flags.iter().any(|flag| flag == "--verbose")),
    ];
    let at = flags.len() + 1;
    command.splice(at..at, wanted.into_iter().filter(|(_, is_missing)| *is_missing).map(|(flag, _)| flag.to_owned()));
    Ok(())
}

fn has_print_flag(args: &[String]) -> bool {
    args.iter().any(|arg| arg == "-p" || arg == "--print")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completed(command: &str) -> String {
        let mut command: Vec<_> = command.split(' ').map(str::to_owned).collect();
        add_output_flags(&mut command).map_or_else(|error| error.to_string(), |()| command.join(" "))
    }

    #[test]
    fn adds_only_the_flags_that_are_missing() {
        assert_eq!(completed("claude hi"), "claude hi --print --output-format stream-json --verbose");
        assert_eq!(completed("claude -p --output-format=json hi"), "claude -p --output-format=json hi --verbose");
        assert_eq!(
            completed("claude -p --verbose -- --verbose"),
            "claude -p --verbose --output-format stream-json -- --verbose"
        );
        assert_eq!(completed("npx -- claude -p hi"), "npx -- claude -p hi --output-format stream-json --verbose");
        assert!(completed("claude -p --output-format text").contains("cannot be followed"));
    }
}
