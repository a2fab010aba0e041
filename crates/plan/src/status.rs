//! Statuses and boxes, however they are decorated.

use snaffle_data::Regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WorkStatus {
    Pending,
    Active,
    Blocked,
    Deferred,
    /// Given up, or taken over by something else.
    Dropped,
    Complete,
}

use WorkStatus::{Active, Blocked, Complete, Deferred, Dropped, Pending};

/// The first that fits applies, so 完成中 is found before 完成.
const WORDS: [(WorkStatus, &str); 6] = [
    (
        Pending,
        "pending|planned|proposed|draft|todo|to do|not|incomplete|unfinished|open|待|未|尚未|计划中|草稿|草案",
    ),
    (
        Active,
        "in progress|active|partial|partially|ongoing|wip|doing|started|mostly|nearly|almost|in review|进行|执行中|完成中|部分|基本",
    ),
    (Blocked, "blocked|on hold|paused|failed|阻塞|受阻|暂停"),
    (Deferred, "deferred|postponed|延期|推迟"),
    (
        Dropped,
        "cancelled|canceled|superseded|replaced|abandoned|skipped|dropped|obsolete|取消|废弃|跳过|替代",
    ),
    (
        Complete,
        "completed|complete|done|finished|closed|landed|implemented|shipped|100%|完成|关闭|完结",
    ),
];
/// What may stand before the word without changing it.
const FILLERS: &str = "all|phases|tasks|steps|fully|plan|is|are|now|全部|所有|阶段|任务|均|已经|已";
const SYMBOLS: [(WorkStatus, &str); 4] =
    [(Complete, "✅✔✓☑☒"), (Active, "🔄🚧⏳"), (Blocked, "⛔🚫❌"), (Pending, "⬜☐🔲")];

/// What follows, if `text` starts with one of `words`.
fn after<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    words.split('|').find_map(|word| {
        let rest = text.strip_prefix(word)?;
        (!word.is_ascii() || !rest.starts_with(|c: char| c.is_ascii_alphanumeric())).then_some(rest)
    })
}

fn plain(text: &str) -> &str {
    text.trim_start_matches(|c: char| !c.is_alphanumeric())
}

impl WorkStatus {
    /// The status that `text` starts with.
    pub(crate) fn of(text: &str) -> Option<Self> {
        static SHARE: Regex =
            Regex::literal(r"^[^\d(（]{0,16}(?:(\d+) ?(?:of|/) ?(\d+)\b(?:[^/]|$)|\d\d?%)");
        let is_part = || {
            SHARE.captures(text).is_some_and(|share| share.get(1).is_none() || share[1] != share[2])
        };
        let by_word = Self::by_word(text).map(|(status, _)| status);
        match by_word.or_else(|| Self::by_symbol(text.chars().next()?))? {
            Complete if text.contains(|c: char| c.is_ascii_digit()) && is_part() => Some(Active),
            status => Some(status),
        }
    }

    /// The status, and whether the word is all that there is, apart from a date.
    fn by_word(text: &str) -> Option<(Self, bool)> {
        let text = text.to_lowercase().replace(['_', '-'], " ");
        let mut rest = plain(&text);
        while let Some(shorter) = after(rest, FILLERS) {
            rest = plain(shorter);
        }
        WORDS.iter().find_map(|(status, words)| {
            let rest = after(rest, words)?
                .trim_start_matches(" started")
                .trim_start_matches(['中', '开', '始']);
            Some((*status, !rest.contains(char::is_alphabetic)))
        })
    }

    fn by_symbol(symbol: char) -> Option<Self> {
        SYMBOLS.iter().find(|(_, symbols)| symbols.contains(symbol)).map(|(status, _)| *status)
    }

    fn exactly(text: &str) -> Option<Self> {
        Self::by_word(text).filter(|(_, is_all)| *is_all).map(|(status, _)| status)
    }

    /// The status in a heading such as `Phase 2: Build (done)`, and not the verb in `Phase 2: Complete it`.
    pub(crate) fn in_heading(heading: &str) -> Option<Self> {
        let parts =
            heading.split(['(', '（', '[', '【', '—', '–', '|']).flat_map(|part| part.split(" - "));
        let by_word = parts.skip(1).filter_map(Self::exactly).last();
        by_word.or_else(|| heading.chars().find_map(Self::by_symbol))
    }

    /// The box that an item starts with, and the rest of its text.
    pub(crate) fn of_box(item: &str) -> Option<(Self, &str)> {
        let mut characters = item.chars();
        let first = characters.next()?;
        // People also list good and bad examples with ✅ and ❌.
        if "☐☑☒⬜🔲".contains(first) {
            let rest = characters.as_str().trim_start_matches(['\u{fe0f}', ' ']);
            return Some((Self::by_symbol(first)?, rest));
        } else if !matches!(first, '[' | '［' | '【') {
            return None;
        }
        let (mark, rest) = characters.as_str().split_once([']', '］', '】'])?;
        let status = match mark.trim() {
            "" => Pending,
            "x" | "X" | "ｘ" | "×" | "√" => Complete,
            "-" | "~" | "/" | ">" | "?" | "!" => Active,
            mark => Self::exactly(mark).or_else(|| Self::by_symbol(mark.chars().next()?))?,
        };
        Some((status, rest.trim()))
    }

    /// Whether work remains.
    pub(crate) fn is_open(self) -> bool {
        !matches!(self, Complete | Dropped)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Pending => "pending",
            Active => "in progress",
            Blocked => "blocked",
            Deferred => "deferred",
            Dropped => "cancelled",
            Complete => "complete",
        }
    }
}
