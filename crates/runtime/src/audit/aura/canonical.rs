//! JSON as Python's `json.dumps(sort_keys=True, ensure_ascii=False)` writes it, which is what AURA hashes.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Error, from_str, to_string};

const MAX_DEPTH: usize = 128;

pub(super) fn object<'a>(
    fields: impl Iterator<Item = (&'a str, &'a RawValue)>,
    depth: usize,
) -> Result<String, Error> {
    let fields = fields.collect::<BTreeMap<_, _>>().into_iter();
    let fields =
        fields.map(|(key, field)| Ok(format!("{}: {}", to_string(key)?, value(field, depth + 1)?)));
    Ok(format!("{{{}}}", fields.collect::<Result<Vec<_>, Error>>()?.join(", ")))
}

/// It works on the text, because Python's whole numbers have no limit.
fn value(raw: &RawValue, depth: usize) -> Result<String, Error> {
    let text = raw.get();
    match text.as_bytes().first() {
        _ if depth > MAX_DEPTH => {
            Err(serde::de::Error::custom(format!("it is nested over {MAX_DEPTH} deep")))
        }
        Some(b'{') => {
            let fields: BTreeMap<String, &RawValue> = from_str(text)?;
            object(fields.iter().map(|(key, field)| (&**key, *field)), depth)
        }
        Some(b'[') => {
            let items =
                from_str::<Vec<&RawValue>>(text)?.into_iter().map(|item| value(item, depth + 1));
            Ok(format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(", ")))
        }
        Some(b'"') => to_string(&from_str::<String>(text)?),
        Some(b'-' | b'0'..=b'9') if text.contains(['.', 'e', 'E']) => {
            Ok(text.parse().map_or_else(|_| text.to_owned(), float))
        }
        _ => Ok(text.to_owned()),
    }
}

/// Python's `repr`.
fn float(number: f64) -> String {
    let scientific = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>() {
        Ok(exponent) if !(-4..16).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ if number.fract() == 0.0 => format!("{number:.1}"),
        _ => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_text_come_out_as_in_python() {
        let raw = from_str(r#"{"b":[1.0,1e-7,1E22,0.0001,-0.0,1e15,1.5e16,123456789012345678901234],"a":"\u00e9\u001f\n"}"#).unwrap();
        let expected = r#"{"a": "é\u001f\n", "b": [1.0, 1e-07, 1e+22, 0.0001, -0.0, 1000000000000000.0, 1.5e+16, 123456789012345678901234]}"#;
        assert_eq!(value(raw, 0).unwrap(), expected);
    }
}
