//! Finds where a value stands in a YAML file.
//!
//! The YAML library gives positions only with errors, so this walks to the value and fails there.

use std::fmt;

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// One step on the way from a document's root to a value.
#[derive(Debug, Clone, Copy)]
pub enum Step<'a> {
    /// Into a map.
    Key(&'a str),
    /// Into a list. A single value counts as a list of one.
    Item(usize),
}

/// The position of the value at `path`, or of the nearest parent that exists.
pub(crate) fn locate(text: &str, path: &[Step]) -> Option<serde_yaml::Location> {
    Seek(path).deserialize(serde_yaml::Deserializer::from_str(text)).err()?.location()
}

struct Seek<'a>(&'a [Step<'a>]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the end of the path")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        match self.0 {
            [Step::Item(_), rest @ ..] => return Seek(rest).visit_map(map),
            [Step::Key(wanted), rest @ ..] => {
                while let Some(key) = map.next_key::<String>()? {
                    if key == *wanted {
                        return map.next_value_seed(Seek(rest));
                    }
                    map.next_value::<IgnoredAny>()?;
                }
            }
            [] => {}
        }
        Err(de::Error::custom("here"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        if let [Step::Item(index), rest @ ..] = self.0 {
            for _ in 0..*index {
                seq.next_element::<IgnoredAny>()?;
            }
            seq.next_element_seed(Seek(rest))?;
        }
        Err(de::Error::custom("here"))
    }
}
