//! Reading a whole log from a file.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use turnstate_core::{
    command::Output, log::LogReader, outcome::Outcome, reducer::Reducer, settings::Settings, signal::Signal,
};

use crate::clock::now;

pub const CHUNK_BYTES: usize = 256 << 10;

/// Blocks, so it belongs on a thread of its own.
pub fn read_log(path: &Path, settings: Settings) -> io::Result<Outcome> {
    let mut file = BufReader::with_capacity(CHUNK_BYTES, File::open(path)?);
    let now = now();
    let mut log = LogReader::new(&settings);
    let mut reducer = Reducer::watching(settings, now);
    while let chunk @ [_, ..] = file.fill_buf()? {
        let length = chunk.len();
        log.push(chunk, &mut reducer, now);
        reducer.take_output();
        file.consume(length);
    }
    log.end(&mut reducer, None, "", now);
    match reducer.take_output().next_back() {
        Some(Output::Signal(Signal::RunEnded(ended))) => Ok(*ended.outcome),
        _ => Err(io::Error::other("the run did not end")),
    }
}

pub fn cannot_read(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot read {}: {error}", path.display()))
}
