//! Fields that can be large. They are summarised or left where they are, so that size costs nothing.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{
    field::{Field, Text},
    repair,
    tape::{Tape, Writers},
};

/// The tool through which the model hands over structured output. Calling it has no side effect.
pub const STRUCTURED_OUTPUT_TOOL: &str = "StructuredOutput";

/// A value that goes from a result to the user unread.
#[derive(Clone, Debug)]
pub enum Payload {
    /// JavaScript still has it, and puts it back in the signal.
    Held,
    Json(Box<RawValue>),
}

impl Payload {
    fn of_json(json: &RawValue) -> Option<Self> {
        // Pretty-printed input must not break a signal's one line. JSON has line breaks only between tokens.
        let one_line = match memchr::memchr2(b'\n', b'\r', json.get().as_bytes()) {
            Some(_) => RawValue::from_string(json.get().split(['\n', '\r']).map(str::trim_ascii).collect()).ok()?,
            None => json.to_owned(),
        };
        (json.get() != "null").then_some(Self::Json(one_line))
    }

    /// The payload as a string, if it is one and came from JSON.
    pub fn text(&self) -> Option<String> {
        let Self::Json(json) = self else { return None };
        decoded(json)
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Held => serializer.serialize_bool(true),
            Self::Json(json) => json.serialize(serializer),
        }
    }
}

impl<'a> Field<'a> for Option<Payload> {
    fn read(tape: &mut Tape<'a>) -> Self {
        bool::read(tape).then_some(Payload::Held)
    }
    fn writer(value: &str, _: &mut Writers) -> String {
        format!("flag({value} !== undefined && {value} !== null)")
    }
    fn parse<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(json).map(Payload::of_json)
    }
}

/// A result's text, decoded only if it is read.
#[derive(Clone, Debug, Default)]
pub struct Answer<'a> {
    from_tape: Text<'a>,
    json: Option<&'a RawValue>,
}

impl Answer<'_> {
    /// Only for a result that is an error or ran no model. Of the model's own answer, the tape has one character.
    pub fn words(&self) -> Cow<'_, str> {
        self.json.map_or(Cow::Borrowed(&self.from_tape), |json| decoded(json).unwrap_or_default().into())
    }

    pub fn is_blank(&self) -> bool {
        let starts_visibly = |json: &RawValue| json.get()[1..].starts_with(|first: char| first.is_ascii_alphanumeric());
        !self.json.is_some_and(starts_visibly) && self.words().trim().is_empty()
    }

    pub fn payload(&self) -> Option<Payload> {
        if self.is_blank() { None } else { self.json.map_or(Some(Payload::Held), Payload::of_json) }
    }
}

impl<'a> Field<'a> for Answer<'a> {
    fn read(tape: &mut Tape<'a>) -> Self {
        Self { from_tape: Text::read(tape), json: None }
    }
    fn writer(value: &str, _: &mut Writers) -> String {
        format!("text(it.is_error || !it.num_turns ? {value} : firstVisible({value}))")
    }
    fn parse<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(json)?;
        Ok(Self { from_tape: Text::default(), json: json.get().starts_with('"').then_some(json) })
    }
}

fn decoded(json: &RawValue) -> Option<String> {
    serde_json::from_str(&repair(json.get())).ok()
}

/// Whether a list of tool names offers structured output.
#[derive(Clone, Debug, Default)]
pub struct OffersStructuredOutput(pub bool);

impl OffersStructuredOutput {
    pub(super) fn of_json(names: &str) -> Self {
        Self(names.contains(&format!("\"{STRUCTURED_OUTPUT_TOOL}\"")))
    }
}

impl<'a> Field<'a> for OffersStructuredOutput {
    fn read(tape: &mut Tape<'a>) -> Self {
        Self(bool::read(tape))
    }
    fn writer(value: &str, _: &mut Writers) -> String {
        format!("flag(list({value}).includes('{STRUCTURED_OUTPUT_TOOL}'))")
    }
    fn parse<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(json).map(|names| Self::of_json(names.get()))
    }
}
