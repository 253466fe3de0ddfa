//! The reducer as a JavaScript class. Each call returns its output as a JSON array, if there is any.

use napi::{Result, bindgen_prelude::BufferSlice};
use napi_derive::napi;
use turnstate_core::{
    action::Action,
    log::LogReader,
    message::{Field, Message, Tape, Thrown},
    reducer::Reducer,
    settings::Mode,
};

use crate::{argument, settings, to_json};

/// The tape starts with the reducer's deadline and whether it accepts batches, so that reading them needs no call.
const HEADER_BYTES: usize = 9;

#[napi]
pub struct NativeReducer {
    reducer: Reducer,
    log: Option<Box<LogReader>>,
}

#[napi]
impl NativeReducer {
    #[napi(constructor, catch_unwind)]
    pub fn new(mode: String, settings_json: Option<String>, launch: Option<String>, now: f64) -> Result<Self> {
        let mode = argument("mode", &format!("\"{mode}\""))?;
        let settings = settings(settings_json, mode)?;
        let log = (mode == Mode::Bytes).then(|| Box::new(LogReader::new(&settings)));
        let reducer = match launch {
            Some(launch) => Reducer::new(mode, settings, argument("options", &launch)?, now),
            None => Reducer::watching(settings, now),
        };
        Ok(Self { reducer, log })
    }

    /// Takes the messages on the tape, up to `end`, and then the action.
    #[napi(catch_unwind)]
    pub fn feed(
        &mut self,
        mut tape: BufferSlice,
        end: u32,
        now: f64,
        action: Option<String>,
    ) -> Result<Option<String>> {
        let mut messages = Tape(tape.get(HEADER_BYTES..end as usize).unwrap_or_default());
        while let Some(message) = Message::read(&mut messages) {
            self.reducer.push(&message, now);
        }
        if let Some(action) = action {
            argument::<Action>("action", &action)?.apply(&mut self.reducer, now);
        }
        self.output(&mut tape)
    }

    #[napi(catch_unwind)]
    pub fn feed_bytes(&mut self, mut tape: BufferSlice, bytes: &[u8], now: f64) -> Result<Option<String>> {
        if let Some(log) = &mut self.log {
            log.push(bytes, &mut self.reducer, now);
        }
        self.output(&mut tape)
    }

    /// The tape holds what was thrown, if anything was.
    #[napi(catch_unwind)]
    pub fn end(
        &mut self,
        mut tape: BufferSlice,
        end: u32,
        stderr: String,
        now: f64,
        jitter: f64,
    ) -> Result<Option<String>> {
        let written = tape.get(HEADER_BYTES..end as usize).filter(|written| !written.is_empty());
        let thrown = written.map(|written| Thrown::read(&mut Tape(written)));
        match self.log.take() {
            Some(mut log) => log.end(&mut self.reducer, thrown.as_ref(), &stderr, now),
            None => self.reducer.end(thrown.as_ref(), &stderr, now, jitter),
        }
        self.output(&mut tape)
    }

    #[napi(catch_unwind)]
    pub fn snapshot(&self, now: f64) -> Result<String> {
        to_json(&self.reducer.snapshot(now))
    }

    #[napi(catch_unwind)]
    pub fn first_launch(&self) -> Result<String> {
        to_json(&self.reducer.first_launch())
    }

    fn output(&mut self, tape: &mut [u8]) -> Result<Option<String>> {
        if let Some([deadline @ .., accepts_batches]) = tape.first_chunk_mut::<HEADER_BYTES>() {
            *deadline = self.reducer.deadline().unwrap_or(f64::INFINITY).to_le_bytes();
            *accepts_batches = self.reducer.accepts_batches().into();
        }
        let output = self.reducer.take_output();
        (output.len() > 0).then(|| to_json(&output.as_slice())).transpose()
    }
}
