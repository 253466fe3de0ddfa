//! Fields that can be large. They are summarised or left where they are, so that size costs nothing.

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, SeqAccess},
};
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
        let one_line = match memchr::memchr(b'\n', json.get().as_bytes()) {
            Some(_) => RawValue::from_string(json.get().lines().map(str::trim_ascii).collect()).ok()?,
            None => json.to_owned(),
        };
        (json.get() != "null").then_some(Self::Json(one_line))
    }

    /// The payload as a string, if it is one and came from JSON.
    pub fn text(&self) -> Option<String> {
        let Self::Json(json) = self else { return None };
        serde_json::from_str(&repair(json.get())).ok()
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

/// A result's text. Rules may read `words` only if the result is an error or no model ran; of the model's own
/// answer they get just enough to see whether it is blank.
#[derive(Clone, Debug, Default)]
pub struct Answer<'a> {
    pub words: Text<'a>,
    json: Option<&'a RawValue>,
}

impl Answer<'_> {
    pub fn payload(&self) -> Option<Payload> {
        if self.words.trim_ascii().is_empty() { None } else { self.json.map_or(Some(Payload::Held), Payload::of_json) }
    }
}

impl<'a> Field<'a> for Answer<'a> {
    fn read(tape: &mut Tape<'a>) -> Self {
        Self { words: Text::read(tape), json: None }
    }
    fn writer(value: &str, _: &mut Writers) -> String {
        format!("text(it.is_error || !it.num_turns ? {value} : firstVisible({value}))")
    }
    fn parse<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(json)?;
        if !json.get().starts_with('"') {
            return Ok(Self::default());
        }
        let words = serde_json::from_str(json.get()).or_else(|_| serde_json::from_str(&repair(json.get())));
        Ok(Self { words: Text(std::borrow::Cow::Owned(words.map_err(D::Error::custom)?)), json: Some(json) })
    }
}

/// Whether a list of tool names offers structured output.
#[derive(Clone, Debug, Default)]
pub struct OffersStructuredOutput(pub bool);

impl<'a> Field<'a> for OffersStructuredOutput {
    fn read(tape: &mut Tape<'a>) -> Self {
        Self(bool::read(tape))
    }
    fn writer(value: &str, _: &mut Writers) -> String {
        format!("flag(list({value}).includes('{STRUCTURED_OUTPUT_TOOL}'))")
    }
    fn of_list<A: SeqAccess<'a>>(list: A) -> Result<Self, A::Error> {
        Ok(Self(Vec::<Text>::of_list(list)?.iter().any(|name| &**name == STRUCTURED_OUTPUT_TOOL)))
    }
}
