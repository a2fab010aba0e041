//! Parses JSON from outside within limits, with errors that name the field.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::Value;

/// The largest event or hook payload that Snaffle reads.
pub const MAX_EVENT_BYTES: usize = 64 << 20;

/// Why an event or a host's payload cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EventError {
    /// It is over [`MAX_EVENT_BYTES`].
    #[error("larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20)]
    TooLarge,
    /// It is not a JSON object.
    #[error("not a valid JSON object: {0}")]
    Json(String),
    /// A field has the wrong type or value.
    #[error("field `{field}`: {cause}")]
    Field {
        /// The path to the field.
        field: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A required field is absent.
    #[error("field `{0}` is missing")]
    Missing(&'static str),
}

/// Parses one JSON object within the size limit.
pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, EventError> {
    if json.len() > MAX_EVENT_BYTES {
        return Err(EventError::TooLarge);
    }
    let text = String::from_utf8_lossy(json);
    let text = text.trim_start_matches('\u{feff}');
    // Serde would also fill a struct from an array, by position.
    if !text.trim_start().starts_with('{') {
        let found = text.trim_start().chars().next();
        let cause =
            found.map_or("it is empty".into(), |c| format!("it starts with {c:?}, not '{{'"));
        return Err(EventError::Json(cause));
    }
    let text = &*without_lone_surrogates(text);
    serde_json::from_str(text).map_err(|error| {
        // Tracking the path slows every parse, so it runs only once something is wrong.
        let tracked =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        let cause = error.to_string().replace(" at line 1 column", " at column");
        let missing = cause.strip_prefix("missing field `");
        match tracked {
            Err(tracked) if error.is_data() && tracked.path().iter().len() > 0 => {
                EventError::Field { field: tracked.path().to_string(), cause }
            }
            _ => match missing.and_then(|rest| rest.split_once('`')) {
                Some((field, _)) => invalid(field, "it is missing"),
                None => EventError::Json(cause),
            },
        }
    })
}

/// JavaScript writes half of a character when it cuts an output, which JSON allows and a Rust string cannot hold.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json.into();
    }
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::from(json);
    let mut skip_to = 0;
    for (at, _) in json.match_indices('\\') {
        match unit(at) {
            _ if at < skip_to => {}
            Some(0xd800..0xdc00) if matches!(unit(at + 6), Some(0xdc00..0xe000)) => {
                skip_to = at + 12
            }
            Some(0xd800..0xe000) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => skip_to = at + 2,
        }
    }
    mended
}

/// The items of a list, or else the value itself as the only item.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(crate) fn invalid(field: &str, cause: &str) -> EventError {
    EventError::Field { field: field.to_owned(), cause: cause.to_owned() }
}
