//! Damages realistic text as `grep`, `head`, `tail`, `cut` and interleaved writers do.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const INSERTS: [&str; 14] =
    ["é", "错误", "🙂", "İ", "\u{a0}", "\u{feff}", "\r", "\0", "\x1b[", "\t", ":", "(", "|", "`"];
const NUMBERS: [&str; 6] =
    ["0", "-1", "4294967295", "4294967296", "18446744073709551615", "99999999999999999999999"];

#[derive(Debug, Clone)]
enum Mutation {
    Drop,
    Head,
    Tail,
    Swap,
    /// Keeps the lines that start as this one does.
    Grep,
    Repeat(usize),
    Join,
    Unindent,
    CutEnd,
    CutStart,
    Insert(&'static str),
    /// Replaces each number on the line.
    Renumber(&'static str),
}

/// The same cases at every run.
pub(crate) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases,
        ..Default::default()
    }
}

/// One or two of `samples`, one after the other, with a few mutations.
pub(crate) fn mutated(samples: Vec<String>) -> impl Strategy<Value = String> {
    use Mutation::*;
    let mutation = prop_oneof![
        8 => select(vec![Drop, Head, Tail, Swap, Grep, Join, Unindent, CutEnd, CutStart]),
        1 => select(vec![2, 3, 20]).prop_map(Repeat),
        2 => select(INSERTS.to_vec()).prop_map(Insert),
        2 => select(NUMBERS.to_vec()).prop_map(Renumber),
    ];
    let texts = prop::collection::vec(select(samples), 1..3);
    let steps = prop::collection::vec((mutation, any::<Index>(), any::<Index>()), 1..8);
    (texts, steps).prop_map(|(texts, steps)| {
        let mut lines: Vec<_> =
            texts.iter().flat_map(|text| text.lines()).map(String::from).collect();
        for (mutation, line, other) in steps {
            if !lines.is_empty() {
                apply(&mutation, &mut lines, line, other);
            }
        }
        lines.join("\n")
    })
}

/// `other` picks a second line, or a column.
fn apply(mutation: &Mutation, lines: &mut Vec<String>, line: Index, other: Index) {
    let at = line.index(lines.len());
    let second = other.index(lines.len());
    let line = lines[at].clone();
    let columns: Vec<_> =
        line.char_indices().map(|(column, _)| column).chain([line.len()]).collect();
    let (left, right) = line.split_at(*other.get(&columns));
    match mutation {
        Mutation::Drop => drop(lines.remove(at)),
        Mutation::Head => lines.truncate(at + 1),
        Mutation::Tail => drop(lines.drain(..at)),
        Mutation::Swap => lines.swap(at, second),
        Mutation::Grep => {
            let start: String = line.chars().take(3).collect();
            lines.retain(|line| line.starts_with(&start));
        }
        Mutation::Repeat(times) => drop(lines.splice(at..=at, vec![line; *times])),
        Mutation::Join => lines[second] += &line,
        Mutation::Unindent => lines[at] = line.trim_start().to_owned(),
        Mutation::CutEnd => lines[at] = left.to_owned(),
        Mutation::CutStart => lines[at] = right.to_owned(),
        Mutation::Insert(text) => lines[at] = format!("{left}{text}{right}"),
        Mutation::Renumber(number) => {
            let runs = line.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
            let runs =
                runs.map(|run| if run[0].is_ascii_digit() { number.as_bytes() } else { run });
            lines[at] = String::from_utf8(runs.collect::<Vec<_>>().concat()).unwrap();
        }
    }
}
