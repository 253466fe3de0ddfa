use super::frames::Framer;

fn frames(chunks: &[&str], limit: usize) -> Vec<(u64, Option<String>)> {
    let (mut framer, mut found) = (Framer::new(limit), Vec::new());
    let mut note =
        |frame: super::frames::Frame| found.push((frame.line, (!frame.is_too_long).then(|| frame.text.to_owned())));
    for chunk in chunks {
        framer.buffer().push_str(chunk);
        framer.drain(&mut note);
    }
    framer.finish(note);
    found
}

/// Whole, character by character, and at every split.
fn assert_frames(text: &str, limit: usize, expected: &[(u64, Option<&str>)]) {
    let expected: Vec<_> = expected.iter().map(|(line, text)| (*line, text.map(str::to_owned))).collect();
    assert_eq!(frames(&text.split_inclusive(|_| true).collect::<Vec<_>>(), limit), expected);
    for (at, _) in text.char_indices() {
        assert_eq!(frames(&[&text[..at], &text[at..]], limit), expected, "split at {at}");
    }
}

#[test]
fn a_line_is_a_value() {
    assert_frames("{}\r\n\n  {é}\n\u{feff}last", 99, &[(1, Some("{}")), (3, Some("{é}")), (4, Some("last"))]);
}

#[test]
fn a_pretty_printed_value_runs_to_its_closing_line() {
    assert_frames(
        "[\n  {\nstderr\n  }\n]\n{}",
        99,
        &[(3, Some("stderr")), (1, Some("[\n  {\n  }\n]")), (6, Some("{}"))],
    );
}

#[test]
fn a_stray_brace_does_not_swallow_the_rest() {
    assert_frames("{\n{\"a\":1}\n", 99, &[(1, Some("{")), (2, Some("{\"a\":1}"))]);
}

#[test]
fn what_is_too_long_is_refused_once() {
    assert_frames("12345\n123456789\nok\n", 5, &[(1, Some("12345")), (2, None), (3, Some("ok"))]);
    assert_frames("{\n 12\n 34\n 56\n}\nok", 5, &[(1, None), (6, Some("ok"))]);
}

#[test]
fn an_endless_line_is_not_kept() {
    let mut framer = Framer::new(1000);
    for _ in 0..1000 {
        framer.buffer().push_str(&"x".repeat(100));
        framer.drain(|_| {});
        assert!(framer.buffer().len() <= 1000);
    }
}

#[test]
fn a_refused_line_shows_the_same_beginning_however_it_is_chunked() {
    for chunks in [&["  123456789\n"][..], &["  1234", "56789\n"]] {
        let (mut framer, mut beginnings) = (Framer::new(5), Vec::new());
        for chunk in chunks {
            framer.buffer().push_str(chunk);
            framer.drain(|frame| beginnings.push(frame.text.to_owned()));
        }
        assert_eq!(beginnings, ["123"]);
    }
}
