//! Any mix of messages and host actions keeps the reducer's invariants. Each line is a message, an action or a tape.
#![no_main]

use turnstate_core::{
    action::Action,
    command::{Command, Output},
    message::{Message, Tape},
    outcome::Status,
    reducer::Reducer,
    retry::RetryPolicy,
    settings::{Launch, Mode, Settings},
    signal::Signal,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mode = [Mode::Watch, Mode::Job, Mode::Session][bytes.len() % 3];
    let settings = Settings { retry: (mode == Mode::Job).then(RetryPolicy::default), ..Settings::default() };
    let mut reducer = Reducer::new(mode, settings, Launch { keeps_transcript: true, ..Launch::default() }, 0.0);
    let (mut now, mut has_result, mut outputs) = (0.0, false, Vec::new());
    let mut end = |reducer: &mut Reducer, now| {
        reducer.end(None, "", now, 0.5);
        outputs.extend(reducer.take_output());
        if let Some(Output::Command(Command::Retry(_))) = outputs.last() {
            reducer.next_attempt(now);
        }
    };
    for line in bytes.split(|byte| *byte == b'\n') {
        let parsed = str::from_utf8(line).ok().and_then(|json| Message::parse(json).ok().flatten());
        if line == b"end" {
            end(&mut reducer, now);
        } else if line == b"wait" {
            now = reducer.deadline().unwrap_or(now).max(now);
            reducer.tick(now, None);
        } else if let Ok(action) = serde_json::from_slice::<Action>(line) {
            action.apply(&mut reducer, now);
        } else if let Some(message) = parsed.or_else(|| Message::read(&mut Tape(line))) {
            has_result |= matches!(message, Message::Result(_));
            reducer.push(&message, now);
        }
        reducer.snapshot(now);
    }
    for _ in 0..8 {
        end(&mut reducer, now);
    }

    let mut open_turns = std::collections::VecDeque::new();
    let mut has_ended = false;
    for output in outputs {
        let Output::Signal(signal) = output else { continue };
        assert!(!has_ended);
        match signal {
            Signal::TurnStarted(started) => open_turns.push_back(started.index),
            Signal::TurnEnded(ended) => {
                assert!(open_turns.pop_front() == Some(ended.turn.index) && ended.turn.spent_usd >= 0.0)
            }
            Signal::RunEnded(ended) => {
                assert!(open_turns.is_empty() && ended.outcome.cost.usd >= 0.0 && ended.outcome.cost.usd.is_finite());
                assert!(has_result || ended.outcome.verdict.status() != Status::Succeeded);
                has_ended = true;
            }
            _ => {}
        }
    }
    assert!(has_ended);
});
