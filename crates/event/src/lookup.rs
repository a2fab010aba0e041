//! Quick tests for whether a set has a word or a text has a phrase, which cost a starting process nothing.

/// A set of words, written with spaces between them, and indexed when Snaffle is built.
pub struct Words {
    text: &'static str,
    /// An open-addressed table of each word's start and length.
    slots: [(u16, u8); 256],
}

impl Words {
    /// The set of the words in `text`, of which there are under 200.
    pub const fn new(text: &'static str) -> Self {
        let mut slots = [(0, 0); 256];
        let mut start = 0;
        let mut end = 0;
        let mut count = 0;
        while end <= text.len() {
            if end == text.len() || text.as_bytes()[end] == b' ' {
                if end > start {
                    let mut slot = Self::slot(text.as_bytes().split_at(end).0.split_at(start).1);
                    while slots[slot as usize].1 > 0 {
                        slot = slot.wrapping_add(1);
                    }
                    slots[slot as usize] = (start as u16, (end - start) as u8);
                    count += 1;
                    assert!(count < 200);
                }
                start = end + 1;
            }
            end += 1;
        }
        Self { text, slots }
    }

    /// Whether `word` is one of them.
    pub fn has(&self, word: &str) -> bool {
        let first = Self::slot(word.as_bytes());
        let slots = (0..=u8::MAX).map(|step| self.slots[usize::from(first.wrapping_add(step))]);
        slots.take_while(|(_, length)| *length > 0).any(|(start, length)| {
            usize::from(length) == word.len()
                && self.text.as_bytes()[start.into()..].starts_with(word.as_bytes())
        })
    }

    const fn slot(word: &[u8]) -> u8 {
        let [first, ..] = word else { return 0 };
        let ends = first.wrapping_mul(31).wrapping_add(word[word.len() - 1]);
        ends.wrapping_mul(29).wrapping_add(word.len() as u8)
    }
}

/// Which runs of three bytes a text has, roughly and ignoring case. It rules most phrases out without a search.
pub struct Trigrams([u64; 64]);

impl Trigrams {
    /// A longer text would fill the set, and is searched quickly enough as it is.
    const MAX_BYTES: usize = 2048;

    /// Those of `text`.
    pub fn of(text: &str) -> Self {
        if text.len() > Self::MAX_BYTES {
            return Self([u64::MAX; 64]);
        }
        let mut set = [0; 64];
        text.as_bytes().windows(3).map(Self::place).for_each(|(word, bit)| set[word] |= bit);
        Self(set)
    }

    /// Whether `phrase` may be in the text. A `*` in it stands for any text.
    #[inline]
    pub fn admit(&self, phrase: &str) -> bool {
        let is_there = |run: Option<&[u8; 3]>| {
            run.is_none_or(|run| {
                let (word, bit) = Self::place(run);
                self.0[word] & bit != 0 || run.contains(&b'*')
            })
        };
        is_there(phrase.as_bytes().first_chunk()) && is_there(phrase.as_bytes().last_chunk())
    }

    #[inline]
    fn place(run: &[u8]) -> (usize, u64) {
        let hash = (u32::from_le_bytes([run[0], run[1], run[2], 0]) | 0x20_2020)
            .wrapping_mul(0x9e37_79b1)
            >> 20;
        (hash as usize >> 6, 1 << (hash & 63))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_share_a_slot_are_told_apart() {
        let words = Words::new("cat  cot cut cats é");
        assert!(["cat", "cot", "cut", "cats", "é"].iter().all(|word| words.has(word)));
        assert!(!["", " ", "cit", "ca", "cat  cot", "Cat"].iter().any(|word| words.has(word)));
    }

    #[test]
    fn no_part_of_a_text_is_ruled_out() {
        let text = "Error: 无法 open_File(é) failed";
        let trigrams = Trigrams::of(text);
        let lower = text.to_lowercase();
        let cuts: Vec<_> = (0..=lower.len()).filter(|at| lower.is_char_boundary(*at)).collect();
        for (index, &start) in cuts.iter().enumerate() {
            assert!(cuts[index..].iter().all(|&end| trigrams.admit(&lower[start..end])));
        }
        assert!(trigrams.admit("e*failed") && !trigrams.admit("timeout"));
    }
}
