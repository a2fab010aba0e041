//! Deflates each record by itself, so that one can be read, or damaged, without the others.

use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Inflate, InflateFlush, Status};

/// The field names and common values of records, which are most of a short one. It is part of format 2.
const DICTIONARY: &[u8] = include_bytes!("../migrations/2.dictionary");
/// A longer record is deflated at the quickest level.
const LARGE_BYTES: usize = 64 << 10;
/// SQLite stores no longer value, so whatever inflates past this is damaged.
const MAX_BYTES: usize = 1_000_000_000;

/// `None` if it would not get shorter.
pub(crate) fn deflate(record: &[u8]) -> Option<Vec<u8>> {
    // A negative window means no header or checksum, which the record's hash makes needless.
    // Small tables matter, since a hook's process pays for each page of memory that it touches.
    let mut deflate = Deflate::new_with_config(DeflateConfig {
        level: if record.len() > LARGE_BYTES { 1 } else { 5 },
        window_bits: if record.len() > 4 << 10 { -15 } else { -13 },
        mem_level: 5,
        ..DeflateConfig::default()
    });
    deflate.set_dictionary(DICTIONARY).ok()?;
    let mut deflated = vec![0; record.len()];
    if deflate.compress(record, &mut deflated, DeflateFlush::Finish).ok()? != Status::StreamEnd {
        return None;
    }
    deflated.truncate(deflate.total_out() as usize);
    Some(deflated)
}

/// `None` if it is damaged.
pub(crate) fn inflate(deflated: &[u8]) -> Option<Vec<u8>> {
    let mut inflate = Inflate::new(false, 15);
    inflate.set_dictionary(DICTIONARY).ok()?;
    let mut record = vec![0; deflated.len() * 4 + 1024];
    loop {
        let input = deflated.get(inflate.total_in() as usize..)?;
        let output = record.get_mut(inflate.total_out() as usize..)?;
        let status = inflate.decompress(input, output, InflateFlush::NoFlush).ok()?;
        let length = inflate.total_out() as usize;
        if status == Status::StreamEnd {
            record.truncate(length);
            return Some(record);
        }
        if length < record.len() || length > MAX_BYTES {
            return None;
        }
        record.resize(length * 2, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_any_length_comes_back_and_a_cut_one_does_not() {
        for count in [3, 100, 5_000, 300_000] {
            let record: String =
                (0..count).map(|line| format!("\"line\":{},", line % 977)).collect();
            let deflated = deflate(record.as_bytes()).unwrap();
            assert_eq!(inflate(&deflated).unwrap(), record.as_bytes());
            assert_eq!(inflate(&deflated[..deflated.len() / 2]), None);
        }
        assert_eq!(deflate(b"{}"), None);
    }
}
