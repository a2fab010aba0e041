//! Lengths of time, as people write them in policy.

use jiff::{Span, SpanRelativeTo};

/// The length of `10m`, `2 hours` or `day`, in milliseconds.
pub fn milliseconds(written: &str) -> Result<i64, String> {
    let text = written.trim();
    let counted =
        if text.starts_with(char::is_alphabetic) { format!("1 {text}") } else { text.to_owned() };
    let length = || {
        let duration =
            counted.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours());
        duration.ok()?.as_millis().try_into().ok().filter(|length| *length > 0)
    };
    length().ok_or_else(|| {
        format!("`{written}` is not a length of time such as `30s`, `10m`, `1h` or `7d`")
    })
}
