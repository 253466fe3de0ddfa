//! Any bytes give the same output however they are chunked, and it is JSON on one line.
#![no_main]

use turnstate_core::{log::LogReader, reducer::Reducer, settings::Settings};

fn read(bytes: &[u8], chunk_bytes: usize) -> String {
    let settings = Settings { max_line_bytes: Some(1500.0), ..Settings::default() };
    let mut log = LogReader::new(&settings);
    let mut reducer = Reducer::watching(settings, 0.0);
    for chunk in bytes.chunks(chunk_bytes) {
        log.push(chunk, &mut reducer, 0.0);
    }
    log.end(&mut reducer, None, "", 0.0);
    assert!(reducer.has_ended());
    serde_json::to_string(reducer.take_output().as_slice()).unwrap()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = read(bytes, usize::MAX);
    assert!(!whole.contains(['\n', '\r']));
    assert_eq!(whole, read(bytes, bytes.len() % 61 + 1));
});
