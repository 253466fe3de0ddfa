//! Signals, to and from processes. All that differs between Unix and Windows is here.

use std::{io, process::ExitStatus};

pub use platform::*;
use tokio::process::{Child, Command};

#[derive(Clone, Copy)]
pub enum Stop {
    Interrupt,
    Terminate,
    Kill,
}

#[cfg(unix)]
mod platform {
    use std::{
        io::IsTerminal,
        os::{fd::AsFd, unix::process::ExitStatusExt},
    };

    use nix::{
        sys::signal::{Signal, kill},
        unistd::Pid,
    };
    use tokio::signal::unix::{self, SignalKind};

    use super::*;

    pub struct StopSignals([unix::Signal; 3]);

    impl StopSignals {
        pub fn listen() -> io::Result<Self> {
            Ok(Self([
                unix::signal(SignalKind::interrupt())?,
                unix::signal(SignalKind::terminate())?,
                unix::signal(SignalKind::hangup())?,
            ]))
        }

        pub async fn next(&mut self) -> Stop {
            let [interrupt, terminate, hangup] = &mut self.0;
            tokio::select! {
                _ = interrupt.recv() => Stop::Interrupt,
                _ = terminate.recv() => Stop::Terminate,
                _ = hangup.recv() => Stop::Terminate,
            }
        }
    }

    /// The child, or its whole process group.
    pub struct Target(Option<Pid>);

    pub fn spawn(command: &mut Command) -> io::Result<(Child, Target)> {
        // A group of its own catches what a wrapper script starts, but could not read from the terminal.
        let has_group = !io::stdin().is_terminal();
        // Node marks its stdin close-on-exec, so plain inheritance would give the child none.
        command.stdin(io::stdin().as_fd().try_clone_to_owned()?);
        let child = if has_group { command.process_group(0) } else { command }.spawn()?;
        let target = child.id().map(|id| Pid::from_raw(if has_group { -(id as i32) } else { id as i32 }));
        Ok((child, Target(target)))
    }

    impl Target {
        pub fn send(&self, child: &mut Child, stop: Stop) {
            // The id of a lone child may be another process's once the child has been waited for.
            let Some(pid) = self.0.filter(|pid| pid.as_raw() < 0 || child.id().is_some()) else { return };
            let signal = match stop {
                Stop::Interrupt => Signal::SIGINT,
                Stop::Terminate => Signal::SIGTERM,
                Stop::Kill => Signal::SIGKILL,
            };
            // A suspended process handles nothing until it is continued.
            let _ = kill(pid, signal).and_then(|()| kill(pid, Signal::SIGCONT));
        }
    }

    pub fn signal_name(status: ExitStatus) -> Option<&'static str> {
        status.signal().map(|number| Signal::try_from(number).map_or("SIGUNKNOWN", Signal::as_str))
    }
}

#[cfg(windows)]
mod platform {
    use super::*;

    pub struct StopSignals(tokio::signal::windows::CtrlC);

    impl StopSignals {
        pub fn listen() -> io::Result<Self> {
            tokio::signal::windows::ctrl_c().map(Self)
        }

        pub async fn next(&mut self) -> Stop {
            self.0.recv().await;
            Stop::Interrupt
        }
    }

    pub struct Target;

    pub fn spawn(command: &mut Command) -> io::Result<(Child, Target)> {
        Ok((command.spawn()?, Target))
    }

    impl Target {
        pub fn send(&self, child: &mut Child, stop: Stop) {
            // The console has given the child its own Ctrl-C.
            if !matches!(stop, Stop::Interrupt) {
                let _ = child.start_kill();
            }
        }
    }

    pub fn signal_name(_: ExitStatus) -> Option<&'static str> {
        None
    }
}
