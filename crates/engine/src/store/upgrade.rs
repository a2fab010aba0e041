//! Reads the state of a session that began in ledger format 1, where four rows held what many subjects own now.
//!
//! Those rows are never written again. Until a newer row has been written itself, it is decoded from the old row
//! that held its fields, and so the fields keep their stored names.

use super::Row;

/// Each old row, with the rows that were cut from it.
const SPLIT_ROWS: &[(&str, &[Row])] = &[
    ("session", &[Row::General, Row::Doubts, Row::Identity, Row::Paths]),
    ("agent", &[Row::Member, Row::Told, Row::Searches]),
];

/// The rows that the old ones among `stored` stand for.
pub(super) fn derived_rows(stored: &[(String, String)]) -> Vec<(Row, String)> {
    let find = |name: &str| stored.iter().find(|(known, _)| known == name).map(|(_, value)| value);
    let mut derived = Vec::new();
    for (name, rows) in SPLIT_ROWS {
        if let Some(value) = find(name) {
            derived.extend(rows.iter().map(|row| (*row, value.clone())));
        }
    }
    derived
}
