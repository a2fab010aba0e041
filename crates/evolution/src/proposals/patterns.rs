//! Proposals that give a class to a recurring unknown error.

use std::collections::BTreeSet;

use snaffle_event::text::{counted, find_phrase};
use snaffle_ledger::Result;
use snaffle_rootcause::UNCLASSIFIED;

use super::{Kind, Proposal, QUOTED, Sources, yaml};
use crate::{Metric, RecentIncident};

const MIN_TIMES: u64 = 3;
const MIN_SESSIONS: usize = 2;
const MAX_PATTERNS: usize = 10;
/// A phrase of fewer words would fit other failures.
const MIN_WORDS: usize = 3;
const MAX_WORDS: usize = 10;

/// The message with a `*` for whatever may differ from one time to the next: numbers, paths and what is quoted.
pub(crate) fn phrase_of(symptom: &str) -> Option<String> {
    let mut words: Vec<&str> = Vec::new();
    // The quotation mark that an earlier word has opened.
    let mut quote = None;
    for word in symptom.split(' ') {
        let opens = word.chars().next().filter(|c| quote.is_none() && "'\"`".contains(*c));
        let is_quoted = quote.or(opens).is_some();
        quote =
            quote.or(opens).filter(|&mark| !word[usize::from(opens.is_some())..].contains(mark));
        let bare = word.trim_end_matches([':', ',', '.', ';', '!']);
        let is_plain = !is_quoted
            && !bare.is_empty()
            && bare.len() <= 30
            && bare.chars().all(|c| c.is_alphabetic() || "-'".contains(c));
        match (is_plain, words.last()) {
            (true, _) => words.push(word),
            (false, None | Some(&"*")) => {}
            (false, _) => words.push("*"),
        }
    }
    words.truncate(MAX_WORDS);
    let phrase = words.join(" ").trim_end_matches([' ', '*', '.', ':', ',']).to_lowercase();
    (words.iter().filter(|word| **word != "*").count() >= MIN_WORDS).then_some(phrase)
}

pub(super) fn draft(sources: &Sources) -> Result<Vec<Proposal>> {
    let patterns = &sources.policy.patterns;
    let mut recurring: Vec<_> = sources.tally.entries(Metric::Unclassified).collect();
    recurring.retain(|(_, times)| *times >= MIN_TIMES);
    recurring.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
    let mut proposals = Vec::new();
    for (phrase, times) in recurring.into_iter().take(MAX_PATTERNS) {
        let records = sources.latest(&[Metric::Unclassified], phrase, 4 * QUOTED)?;
        let incidents: Vec<_> = records.iter().filter_map(RecentIncident::of).collect();
        let sessions: BTreeSet<_> = incidents.iter().map(|incident| &incident.session).collect();
        let mut symptoms = incidents.iter().map(|incident| &incident.trace.symptom);
        let example =
            symptoms.find(|symptom| find_phrase(&symptom.to_lowercase(), phrase).is_some());
        let words = phrase.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let id = words.take(5).collect::<Vec<_>>().join("_");
        let is_new = |example: &&String| {
            patterns.get(&id).is_none() && patterns.recognise(example).is_none()
        };
        let Some((example, general)) = example.filter(is_new).zip(patterns.get(UNCLASSIFIED))
        else {
            continue;
        };
        if sessions.len() < MIN_SESSIONS {
            continue;
        }
        let defences = general
            .defenses
            .named()
            .map(|(name, advice)| format!("  {}: {}\n", name.replace(' ', "_"), yaml(advice)));
        let text = format!(
            "id: {}\n# Say here what it means, and where to look.\ncause: This error has come up before. Read its message, and what it names.\n\
             phrases: [{}]\ndefenses:\n{}examples: [{}]\n",
            yaml(&*id),
            yaml(phrase),
            defences.concat(),
            yaml(&**example)
        );
        let reason =
            format!("It has opened {}, and no pattern knows it.", counted(times, "incident"));
        let title = format!("Add a pattern for \"{phrase}\"");
        let proposal = Proposal::new(Kind::Pattern, &id, title, reason, text);
        proposals.push(proposal.in_folder("patterns").resting_on(times, &records));
    }
    Ok(proposals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_keeps_what_the_occurrences_share() {
        for symptom in [
            "SeedError: no tenant 'acme corp' in shard 7 of /srv/a",
            "SeedError: no tenant `b` in shard 12 of x.db",
        ] {
            assert_eq!(phrase_of(symptom).unwrap(), "seederror: no tenant * in shard * of");
        }
        assert_eq!(phrase_of("exit status 2"), None);
    }
}
