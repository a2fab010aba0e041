//! Finds the tightest exception that covers what people keep letting through, and nothing else on record.

use std::collections::BTreeSet;

use snaffle_data::List;
use snaffle_engine::{Observation, is_excepted};
use snaffle_event::{EffectKind, Finding, named_enum, path};
use snaffle_policy::Exception;

use super::rules::MIN_AGAINST;
use crate::Stored;

const MAX_PATTERNS: usize = 5;
const MAX_PATTERN_BYTES: usize = 200;

/// One finding, and what it was about.
pub(super) struct Case<'a> {
    pub(super) stored: &'a Stored,
    pub(super) finding: &'a Finding,
    /// The position of the effect that it fired on.
    pub(super) effect: Option<usize>,
}

named_enum! {
    /// What an exception names. Each is its key in a policy file.
    pub(super) enum Facet {
        /// Files.
        Path = "path",
        /// Commands.
        Command = "command",
        /// Tools.
        Tool = "tool",
    }
}

/// An exception by one facet.
pub(super) struct Narrowing {
    pub(super) facet: Facet,
    pub(super) patterns: Vec<String>,
}

impl<'a> Case<'a> {
    pub(super) fn of(stored: &'a Stored, rule: &str) -> Option<Self> {
        let finding =
            stored.record.judgement.verdict.findings.iter().find(|finding| finding.rule == rule)?;
        let mut effects = stored.record.observation.effects().iter();
        let effect = effects.position(|effect| Some(effect.target()) == finding.target);
        Some(Self { stored, finding, effect })
    }

    pub(super) fn observation(&self) -> &'a Observation {
        &self.stored.record.observation
    }

    /// What an exception would have to name.
    fn subject(&self) -> Option<(Facet, String)> {
        let observation = self.observation();
        let call = observation.call()?;
        let mut changes = call.effects.iter().filter(|effect| !effect.is_read_only());
        let effect = self.effect.map(|at| &call.effects[at]).or_else(|| changes.next());
        match effect.map(|effect| (effect.kind, effect)) {
            Some((EffectKind::Exec, run)) => Some((Facet::Command, run.target())),
            Some((_, effect)) if effect.path.is_some() => {
                let file = effect.path.as_deref()?;
                let in_project =
                    path::below(observation.worktree_of(effect), file).map(str::to_owned);
                let in_home =
                    || path::below(&observation.home, file).map(|below| format!("~/{below}"));
                Some((Facet::Path, in_project.or_else(in_home).unwrap_or_else(|| file.to_owned())))
            }
            // Excepting a shell by its name would except every command.
            _ => call.input["command"].is_null().then(|| (Facet::Tool, call.tool.clone())),
        }
    }

    fn is_covered(&self, facet: Facet, pattern: &str) -> bool {
        let mut exception = Exception::default();
        let list = match facet {
            Facet::Path => &mut exception.path,
            Facet::Command => &mut exception.command,
            Facet::Tool => &mut exception.tool,
        };
        *list = List(vec![pattern.to_owned()]);
        is_excepted(&[exception], self.observation(), self.effect)
    }
}

/// The subject itself, and the wider patterns that it could be one of, the narrowest first.
fn patterns(facet: Facet, subject: &str) -> Vec<String> {
    // In a pattern these characters would match more than the subject itself.
    let is_literal =
        !subject.contains(['*', '?', '[', '{', '\\', '$', '\n']) && !subject.starts_with('!');
    if !is_literal || subject.is_empty() || subject.len() > MAX_PATTERN_BYTES {
        return Vec::new();
    }
    let wider: Vec<_> = match facet {
        Facet::Path => {
            let depth =
                if subject.starts_with('/') { 3 } else { usize::from(subject.starts_with('~')) };
            let folders = path::ancestors(subject)
                .skip(1)
                .filter(|folder| !folder.is_empty() && folder.matches('/').count() >= depth);
            folders.map(|folder| format!("{folder}/**")).collect()
        }
        // Only the last word may vary: by its end, or wholly if two words before it say what is done.
        Facet::Command => {
            let (before, last) = subject.rsplit_once(' ').unwrap_or((subject, ""));
            let stems = last.rmatch_indices(['/', '-', '_']).map(|(at, _)| &last[..=at]);
            let stems = stems.filter(|stem| {
                stem.contains(char::is_alphanumeric) && !stem.starts_with(['/', '~', '-'])
            });
            let is_specific = !last.is_empty()
                && before.split(' ').filter(|word| !word.starts_with('-')).count() > 2;
            stems.chain(is_specific.then_some("")).map(|stem| format!("{before} {stem}*")).collect()
        }
        Facet::Tool => Vec::new(),
    };
    [subject.to_owned()].into_iter().chain(wider).collect()
}

/// An exception for at least half of the findings `against` a rule, with those that it covers.
///
/// It covers none of the `others`, unless people have more often gone against the very same thing.
pub(super) fn exception<'a, 'c: 'a>(
    against: &'a [Case<'c>],
    others: impl Iterator<Item = &'a Case<'c>>,
) -> Option<(Narrowing, Vec<&'a Case<'c>>)> {
    let subjects: Vec<_> = against.iter().map(Case::subject).collect();
    let others: Vec<_> = others.map(|case| (case, case.subject())).collect();
    let is_outvoted = |subject: &Option<_>| {
        let times = |all: &mut dyn Iterator<Item = &Option<(Facet, String)>>| {
            all.filter(|other| *other == subject).count()
        };
        times(&mut subjects.iter()) > 2 * times(&mut others.iter().map(|(_, subject)| subject))
    };
    let kept: Vec<_> =
        others.iter().filter(|(_, subject)| !is_outvoted(subject)).map(|(case, _)| *case).collect();
    let by_facet = |facet: Facet| {
        let own = subjects.iter().flatten().filter(|(own, _)| *own == facet);
        let candidates: BTreeSet<_> =
            own.flat_map(|(_, subject)| patterns(facet, subject)).collect();
        let safe = candidates
            .into_iter()
            .filter(|pattern| !kept.iter().any(|case| case.is_covered(facet, pattern)));
        // Each with the positions in `against` of the findings that it covers.
        let with_reach = |pattern: String| {
            let reach = (0..against.len()).filter(|&at| against[at].is_covered(facet, &pattern));
            (reach.collect::<BTreeSet<_>>(), pattern)
        };
        let candidates: Vec<_> = safe.map(with_reach).collect();
        let mut chosen = Vec::new();
        let mut covered = BTreeSet::new();
        while chosen.len() < MAX_PATTERNS {
            let gain = |reach: &BTreeSet<_>| reach.difference(&covered).count();
            // Of two that cover as much, the tighter is taken.
            let best = candidates.iter().max_by_key(|(reach, pattern)| {
                (gain(reach), !pattern.ends_with('*'), pattern.len())
            });
            // One finding alone is no habit.
            let Some((reach, pattern)) = best.filter(|(reach, _)| gain(reach) > 1) else { break };
            covered.extend(reach.iter().copied());
            chosen.push(pattern.clone());
        }
        chosen.sort();
        let covered: Vec<_> = covered.into_iter().map(|at| &against[at]).collect();
        (Narrowing { facet, patterns: chosen }, covered)
    };
    let each = [Facet::Tool, Facet::Command, Facet::Path].map(by_facet);
    let best = each.into_iter().max_by_key(|(_, covered)| covered.len());
    // Excepting the only tool that a rule is about would switch it off.
    let is_whole = |narrowing: &Narrowing| narrowing.facet == Facet::Tool && kept.is_empty();
    best.filter(|(narrowing, covered)| {
        covered.len() >= MIN_AGAINST && covered.len() * 2 >= against.len() && !is_whole(narrowing)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_never_widens_to_a_whole_program_or_a_top_folder() {
        let wider =
            |facet, subject| patterns(facet, subject).into_iter().skip(1).collect::<Vec<_>>();
        assert_eq!(
            wider(Facet::Command, "rm -rf data/cache-1"),
            ["rm -rf data/cache-*", "rm -rf data/*"]
        );
        assert_eq!(
            wider(Facet::Command, "kubectl apply -n dev -f a.yaml"),
            ["kubectl apply -n dev -f *"]
        );
        assert_eq!(wider(Facet::Path, "~/notes/a/b.md"), ["~/notes/a/**", "~/notes/**"]);
        for command in ["rm -rf build", "git push main", "rm -rf /srv/a", "rm -rf ../a", "sudo"] {
            assert_eq!(wider(Facet::Command, command), [""; 0], "{command}");
        }
        assert!(
            wider(Facet::Path, "/etc/ssh/config").is_empty()
                && patterns(Facet::Command, "rm *").is_empty()
        );
    }
}
