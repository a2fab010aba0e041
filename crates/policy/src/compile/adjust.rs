//! Applies the settings about compiled rules: levels, exceptions, watches and tests.

use snaffle_data::Step::{Item, Key};
use snaffle_data::{Problem, SourceFile, Step, did_you_mean};

use super::overlay::LevelEntry;
use super::{Example, RuleCompiler, position};
use crate::{Level, Principle, Rule};

impl RuleCompiler<'_> {
    /// Within a file, principles come before rules and a whole before its parts, so the narrowest entry wins.
    pub(super) fn adjust(&mut self) {
        let draft = self.draft;
        for setting in &draft.levels {
            if let Err(problem) = self.set_level(setting) {
                self.problems.push(problem);
            }
        }
        for (exception, source, item) in &draft.exceptions {
            let path = [Key("exceptions"), Item(*item), Key("rule")];
            if [&exception.path, &exception.command, &exception.tool].iter().all(|it| it.is_empty())
            {
                let why = "an exception needs `path`, `command` or `tool`";
                self.problems.push(source.problem(&path[..2], why));
            }
            for id in exception.rule.iter() {
                self.problems.extend(self.check_known(id, source, &path).err());
                let rules =
                    self.rules.iter_mut().filter(|rule| rule.id.belongs_to(id) && !rule.remembers);
                rules.for_each(|rule| rule.exceptions.push(exception.clone()));
            }
        }
        for (watch, source, item) in &draft.watches {
            let crate::WatchTrigger::Findings(ids, _) = &watch.trigger else { continue };
            let path = [Key("watch"), Item(*item), Key("rule")];
            for id in ids {
                self.problems.extend(self.check_known(id, source, &path).err());
            }
        }
        for (test, source) in &draft.tests {
            let examples = Example::list(&test.rule, [&test.fires, &test.passes], source, &[]);
            self.examples.extend(examples);
            if let Err(why) = position("rule", &test.rule, self.rules.iter().map(|it| &*it.id)) {
                self.problems.push(source.problem(&[Key("rule")], why));
            }
        }
        self.withheld.dedup();
    }

    fn check_known(&self, id: &str, source: &SourceFile, path: &[Step]) -> Result<(), Problem> {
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
        let mut known = Vec::new();
        for Principle { id, methodologies, .. } in self.principles {
            known.extend(methodologies.iter().map(|methodology| format!("{id}/{methodology}")));
            known.push(id.clone());
        }
        let id = &setting.id;
        let found = position("principle or binding", id, known.iter().map(String::as_str));
        found.map(drop).map_err(|why| setting.source.problem(&[Key("principles"), Key(id)], why))
    }

    fn set_level(&mut self, setting: &LevelEntry) -> Result<(), Problem> {
        let LevelEntry { id, level, layer, .. } = setting;
        let by_principle = setting.section == "principles";
        if by_principle {
            self.check_binding(setting)?;
        } else {
            self.check_known(id, setting.source, &[Key("rules"), Key(id)])?;
        }
        let (principle, methodology) = id.split_once('/').unzip();
        let is_meant = |rule: &&mut Rule| match by_principle {
            true => {
                rule.principle.as_deref() == Some(principle.unwrap_or(id))
                    && methodology.is_none_or(|own| rule.id.belongs_to(own))
            }
            false => rule.id.belongs_to(id),
        };
        for rule in self.rules.iter_mut().filter(is_meant) {
            // A level that is set for a whole group raises no reminder above `note`, and affects a `remember`
            // script only by switching it off.
            let is_exempt = if rule.remembers {
                *level > Level::Off
            } else {
                rule.written_level == Level::Note && *level > Level::Note
            };
            if is_exempt && rule.id != *id {
                continue;
            } else if layer.trusted || *level >= rule.level {
                rule.level = *level;
                rule.levelled_by = Some(layer.origin(setting.source));
            } else {
                self.withheld.push(format!("{id}: {level}"));
            }
        }
        let is_silenced = !by_principle && layer.trusted && *level <= Level::Shadow;
        let whole = self.methodologies.iter_mut().find(|known| known.id == *id);
        if is_silenced && let Some(methodology) = whole {
            methodology.guidance = String::new().into();
        }
        Ok(())
    }
}
