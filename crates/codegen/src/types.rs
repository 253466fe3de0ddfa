//! TypeScript declarations.

use ts_rs::{Config, TS};
use turnstate_core::{
    action::{Action, Offer},
    command::{Command, Relaunch},
    outcome::*,
    reason::{Category, Evidence, Phase, Reason, Remedy, catalogue},
    retry::{NextAttempt, RetryPolicy},
    settings::{Launch, Mode, OnStall, SWITCHES, Settings},
    signal::*,
    snapshot::*,
    vocabulary::Vocabulary,
};

const VERDICT: &str = "
/** A status, with a reason exactly when it is not `succeeded`. */
type Verdict =
  | {
      /** It did the job. */
      status: 'succeeded'
      /** A success has none. */
      reason?: undefined
    }
  | {
      /** `stopped` if someone meant to end it: the host, a person or a hook. */
      status: 'failed' | 'stopped'
      /** Why, and what to do next. */
      reason: Reason
    }
";

fn config() -> Config {
    Config::new().with_large_int("number")
}

fn body<T: TS>() -> String {
    let declaration = T::decl(&config());
    declaration.split_once(" = ").map_or("", |(_, body)| body.trim_end_matches(';')).to_owned()
}

fn declare<T: TS>(extra: &str) -> String {
    format!("\n{}export type {} = {}{extra}\n", T::docs().unwrap_or_default(), T::name(&config()), body::<T>())
}

/// An editor shows no comments on a union's members, so the meanings go in the union's own.
fn words<T: Vocabulary>() -> String {
    let meanings: String = T::WORDS.iter().map(|(word, meaning)| format!(" * - `{word}`: {meaning}.\n")).collect();
    let union: Vec<_> = T::WORDS.iter().map(|(word, _)| format!("'{word}'")).collect();
    format!("\n/**\n * {}\n{meanings} */\nexport type {} = {}\n", T::ABOUT, T::NAME, union.join(" | "))
}

fn signal<T: TS>(subtype: &str, fields: Option<&str>) -> String {
    let about = T::docs().unwrap_or_default();
    let tag = format!("{{\n/** Tells signals from SDK messages. */\ntype: 'signal'\n{about}subtype: '{subtype}'\n}}");
    format!("| ({tag} & {})\n", fields.map_or_else(body::<T>, str::to_owned))
}

pub fn public() -> String {
    let codes: String = catalogue::all().map(|row| format!("| '{}'\n", row.code)).collect();
    let signals = [
        signal::<StateChanged>("state_changed", None),
        signal::<TurnStarted>("turn_started", None),
        signal::<TurnEnded>("turn_ended", None),
        signal::<PromptEnding>("prompt_ended", Some("PromptEnding")),
        signal::<Retrying>("retrying", None),
        signal::<Settled>("settled", None),
        signal::<Stalled>("stalled", None),
        signal::<Warning>("warning", Some("Warning")),
        signal::<RunEnded>("run_ended", None),
    ];
    [
        format!("\n/** What turnstate adds to the stream: plain data that survives `JSON.stringify`. */\nexport type Signal =\n{}", signals.concat()),
        VERDICT.to_owned(),
        declare::<Outcome>(" & Verdict"),
        declare::<Turn>(" & Verdict"),
        declare::<PromptEnding>(" & Verdict"),
        declare::<Reason>(""),
        declare::<Evidence>(""),
        declare::<Origin>(""),
        declare::<Denial>(""),
        declare::<Usage>(""),
        declare::<Cost>(""),
        declare::<Warning>(""),
        declare::<Snapshot>(""),
        declare::<WaitingOn>(""),
        declare::<Ask>(""),
        declare::<Task>(""),
        declare::<Wakeup>(""),
        declare::<Settings>(""),
        declare::<RetryPolicy>(""),
        declare::<NextAttempt>(""),
        words::<Status>(),
        words::<Category>(),
        words::<Remedy>(),
        words::<Phase>(),
        words::<State>(),
        words::<Activity>(),
        words::<StartedBy>(),
        words::<RetriedBy>(),
        words::<WarningCode>(),
        words::<OnStall>(),
        format!("\n/** The codes in the catalogue. The set is open: a value that no rule knows is kept as it came. */\nexport type ReasonCode =\n{codes}| (string & {{}})\n"),
    ]
    .concat()
}

pub fn internal() -> String {
    let switches: String = SWITCHES.iter().map(|(name, value)| format!("{name}: '{value}',")).collect();
    [
        "import type { Ask, PromptEnding, Wakeup } from '../../index.js'\n".to_owned(),
        format!("\nexport const SWITCHES = {{{switches}}}\n"),
        declare::<Mode>(""),
        declare::<Launch>(""),
        declare::<Offer>(""),
        declare::<Action>(""),
        declare::<Command>(""),
        declare::<Relaunch>(""),
    ]
    .concat()
}
