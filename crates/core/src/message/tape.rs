//! The tape: how JavaScript objects reach Rust. Generated code copies the declared fields into a shared buffer, in
//! order and without names, so that many messages cross in one call. `ts/tape.ts` is the other end.

/// A length byte with this value is followed by the real length, in four bytes.
const LONG_TEXT: u8 = 255;

/// Reads a tape. Past the end everything is absent.
pub struct Tape<'a>(pub &'a [u8]);

impl<'a> Tape<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at_checked(length).unwrap_or_default();
        self.0 = rest;
        taken
    }

    pub fn byte(&mut self) -> u8 {
        self.take(1).first().copied().unwrap_or(0)
    }

    pub fn number(&mut self) -> f64 {
        self.take(8).try_into().map_or(f64::NAN, f64::from_le_bytes)
    }

    pub fn text(&mut self) -> &'a [u8] {
        let length = match self.byte() {
            LONG_TEXT => self.take(4).try_into().map_or(0, u32::from_le_bytes) as usize,
            short => short.into(),
        };
        self.take(length)
    }
}

/// Collects the TypeScript functions that write each shape.
#[derive(Default)]
pub struct Writers(pub std::collections::BTreeMap<String, String>);

impl Writers {
    /// Adds the function for one shape, and returns its name.
    pub fn define(&mut self, shape: &str, fields: &[String]) -> String {
        let name = format!("write{shape}");
        let body = fields.join("\n");
        self.0.insert(
            name.clone(),
            format!("function {name}(it: unknown): void {{\nif (!object(it)) return\n{body}\n}}"),
        );
        name
    }
}
