//! Days, as people write them and as the counters number them.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use snaffle_ledger::day_of;

/// The day of a date such as `2027-01-31`, or the one that it was a time such as `7d` before `now`.
pub(crate) fn day_from(written: &str, now: i64) -> Result<i64, String> {
    let date =
        written.trim().parse::<Date>().and_then(|date| Offset::UTC.to_timestamp(date.into()));
    let time = date.map(Timestamp::as_millisecond);
    let time = time
        .or_else(|_| snaffle_policy::milliseconds(written).map(|span| now.saturating_sub(span)));
    time.map(day_of).map_err(|_| {
        format!("`{written}` is neither a date such as 2027-01-31 nor a time such as 7d")
    })
}

/// The date of a day since the Unix epoch.
pub fn date_of(day: i64) -> String {
    let midnight = Timestamp::from_second(day.saturating_mul(86_400)).unwrap_or_default();
    midnight.strftime("%F").to_string()
}

/// A time in milliseconds since the Unix epoch, in RFC 3339 and to the second.
pub fn moment(time: i64) -> String {
    Timestamp::from_second(time / 1000).unwrap_or_default().to_string()
}
