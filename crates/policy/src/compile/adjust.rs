//! Applies the settings that change compiled rules: levels and exceptions.

use snaffle_data::{Problem, SourceFile, Step, did_you_mean};

use super::overlay::{Draft, LevelEntry};
use crate::{Level, Methodology, Principle, Rule};

pub(super) struct Adjuster<'a> {
    pub(super) methodologies: &'a mut [Methodology],
    pub(super) principles: &'a [Principle],
    pub(super) rules: &'a mut [Rule],
    pub(super) withheld: &'a mut Vec<String>,
}

/// Whether `id` is the rule's own, or its methodology's.
fn names(id: &str, rule: &Rule) -> bool {
    rule.id.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Adjuster<'_> {
    /// Within a file, principles come before rules and a whole before its parts, so the narrowest entry wins.
    pub(super) fn apply(&mut self, draft: &Draft, problems: &mut Vec<Problem>) {
        problems.extend(draft.levels.iter().filter_map(|setting| self.relevel(setting).err()));
        for (exception, source, item) in &draft.exceptions {
            let path = [Step::Key("exceptions"), Step::Item(*item), Step::Key("rule")];
            if exception.path.is_empty()
                && exception.command.is_empty()
                && exception.tool.is_empty()
            {
                problems.push(
                    source.problem(&path[..2], "an exception needs `path`, `command` or `tool`"),
                );
            }
            for id in exception.rule.iter() {
                problems.extend(self.check_id(id, source, &path).err());
                let rules = self.rules.iter_mut().filter(|rule| names(id, rule) && !rule.remembers);
                rules.for_each(|rule| rule.exceptions.push(exception.clone()));
            }
        }
        for (watch, source, item) in &draft.watches {
            let crate::Sign::Findings(ids, _) = &watch.sign else { continue };
            let path = [Step::Key("watch"), Step::Item(*item), Step::Key("rule")];
            problems.extend(ids.iter().filter_map(|id| self.check_id(id, source, &path).err()));
        }
        for (test, source) in &draft.tests {
            if self.rules.iter().all(|rule| rule.id != test.rule) {
                let hint = did_you_mean(&test.rule, self.rules.iter().map(|rule| rule.id.as_str()));
                problems.push(source.problem(
                    &[Step::Key("rule")],
                    format!("there is no rule `{}`{hint}", test.rule),
                ));
            }
        }
        self.withheld.dedup();
    }

    fn check_id(&self, id: &str, source: &SourceFile, path: &[Step]) -> Result<(), Problem> {
        let methodologies = self.methodologies.iter().map(|known| known.id.as_str());
        let known = self.rules.iter().map(|rule| rule.id.as_str()).chain(methodologies);
        if known.clone().any(|known| known == id) {
            return Ok(());
        }
        let hint = match self.principles.iter().any(|principle| principle.id == id) {
            true => "; it is a principle, which goes under `principles`".to_owned(),
            false => did_you_mean(id, known),
        };
        Err(source.problem(path, format!("there is no rule or methodology `{id}`{hint}")))
    }

    fn check_binding(&self, setting: &LevelEntry) -> Result<(), Problem> {
        let bindings = self.principles.iter().flat_map(|principle| {
            let bound = principle
                .methodologies
                .iter()
                .map(|methodology| format!("{}/{methodology}", principle.id));
            bound.chain([principle.id.clone()])
        });
        let (known, id): (Vec<_>, _) = (bindings.collect(), &setting.id);
        if known.contains(id) {
            return Ok(());
        }
        let why = format!(
            "there is no principle or binding `{id}`{}",
            did_you_mean(id, known.iter().map(String::as_str))
        );
        Err(setting.source.problem(&[Step::Key("principles"), Step::Key(id)], why))
    }

    fn relevel(&mut self, setting: &LevelEntry) -> Result<(), Problem> {
        let LevelEntry { id, level, layer, .. } = setting;
        let by_principle = setting.section == "principles";
        if by_principle {
            self.check_binding(setting)?;
        } else {
            self.check_id(id, setting.source, &[Step::Key("rules"), Step::Key(id)])?;
        }
        let (principle, methodology) = id.split_once('/').unzip();
        let is_meant = |rule: &&mut Rule| match by_principle {
            true => {
                rule.principle.as_deref() == Some(principle.unwrap_or(id))
                    && methodology.is_none_or(|own| names(own, rule))
            }
            false => names(id, rule),
        };
        for rule in self.rules.iter_mut().filter(is_meant) {
            // A level for many rules turns no reminder into an objection, and stops no bookkeeping unless it is `off`.
            let is_aside = if rule.remembers {
                *level > Level::Off
            } else {
                rule.written_level == Level::Note && *level > Level::Note
            };
            if is_aside && rule.id != *id {
                continue;
            } else if layer.trusted || *level >= rule.level {
                (rule.level, rule.levelled_by) = (*level, Some(layer.origin(setting.source)));
            } else {
                self.withheld.push(format!("{id}: {level}"));
            }
        }
        let whole = self.methodologies.iter_mut().find(|known| !by_principle && known.id == *id);
        if let Some(methodology) = whole.filter(|_| layer.trusted && *level <= Level::Shadow) {
            methodology.guidance = String::new().into();
        }
        Ok(())
    }
}
