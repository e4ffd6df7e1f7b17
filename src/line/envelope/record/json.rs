//! Picks fields out of a line that is a JSON object, without building the others.

use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use super::fields::Fields;

pub fn fields(line: &[u8], is_wanted: impl Fn(&str) -> bool) -> Option<Fields> {
    if !line.starts_with(b"{") {
        return None;
    }
    let text = simdutf8::basic::from_utf8(line).ok()?;
    let mut parser = serde_json::Deserializer::from_str(text);
    let fields = parser.deserialize_map(Picker { is_wanted }).ok()?;
    parser.end().ok()?;
    Some(fields)
}

struct Picker<F> {
    is_wanted: F,
}

impl<'de, F: Fn(&str) -> bool> Visitor<'de> for Picker<F> {
    type Value = Fields;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Fields, A::Error> {
        let mut fields = Fields::new();
        while let Some(key) = object.next_key::<&str>()? {
            if (self.is_wanted)(key) {
                fields.insert(key.to_owned(), object.next_value()?);
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(fields)
    }
}
