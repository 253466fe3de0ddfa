//! Every decision of turnstate. Nothing here does I/O or reads a clock: `now` comes in as epoch milliseconds.
#![forbid(unsafe_code)]

pub mod action;
pub mod command;
pub mod log;
pub mod message;
pub mod outcome;
pub mod reason;
pub mod reducer;
pub mod retry;
pub mod settings;
pub mod signal;
pub mod snapshot;
pub mod vocabulary;
