//! Lays one `snaffle.yaml` over the layers below it.

use std::collections::BTreeMap;

use snaffle_data::{Additive, MapOr, Problem, SourceFile, Step, did_you_mean, pack};
use snaffle_effects::Tool;

use super::Checks;
use super::overlay::{Draft, LevelEntry};
use crate::constitution::ROLES;
use crate::permissions::{limit_rules, order_rules};
use crate::settings::{SettingsFile, ToolFile};
use crate::stop_check::MAX_ROUNDS;
use crate::{Layer, Phase, StopCheck, Workflow};

impl<'a> Draft<'a> {
    pub(super) fn add_settings(
        &mut self,
        mut settings: SettingsFile,
        source: &'a SourceFile,
        layer: &'a Layer,
        checks: &dyn Checks,
    ) -> Result<(), Problem> {
        let trusted = layer.trusted;
        super::respell::settings(&mut settings, source)?;
        self.add_checks(settings.checks.0, settings.stop_rounds, source, layer)?;
        self.add_workflows(
            settings.workflows.unwrap_or_default(),
            settings.workflow,
            source,
            trusted,
            checks,
        )?;
        match settings.profile {
            Some(profile) if trusted || profile >= self.profile => self.profile = profile,
            Some(profile) => self.withheld.push(format!("profile: {profile}")),
            None => {}
        }
        for (section, levels) in [("principles", settings.principles), ("rules", settings.rules)] {
            let levels = levels.into_iter().flatten();
            self.levels.extend(levels.map(|(id, level)| LevelEntry {
                id,
                level,
                section,
                layer,
                source,
            }));
        }
        for (item, written) in settings.watch.0.into_iter().enumerate() {
            let problem = |(key, why)| {
                source.problem(&[Step::Key("watch"), Step::Item(item), Step::Key(key)], why)
            };
            self.watches.push((written.compile().map_err(problem)?, source, item));
        }
        if let Some(scope) = settings.scope {
            self.scopes.retain(|_| !trusted);
            self.scopes.push(scope);
        }
        self.budget = self.budget.overlaid(settings.budget.unwrap_or_default(), trusted);
        self.caps = self.caps.overlaid(settings.caps.unwrap_or_default(), trusted);
        for (name, setting) in settings.tools.into_iter().flatten() {
            let file = match setting {
                MapOr::Map(file) => file,
                MapOr::Word(permission) => {
                    ToolFile { permission: Some(permission), ..ToolFile::default() }
                }
            };
            self.add_tool(name, file, source, trusted, checks)?;
        }
        let (roles, boundaries) =
            (settings.roles.unwrap_or_default(), settings.boundaries.unwrap_or_default());
        for (name, role) in &roles {
            let like = role.like.as_ref().unwrap_or(name);
            if role.like.is_some() && !ROLES.contains(&&**like) {
                let why = format!(
                    "`{like}` is not one of {}{}",
                    ROLES.join(", "),
                    did_you_mean(like, ROLES)
                );
                return Err(
                    source.problem(&[Step::Key("roles"), Step::Key(name), Step::Key("like")], why)
                );
            }
            if trusted
                && !ROLES.contains(&&**name)
                && (role.like.is_some() || !self.likes.contains_key(name))
            {
                self.likes.insert(name.clone(), like.clone());
            }
        }
        let likes = roles.values().any(|role| role.like.is_some());
        self.permissions[usize::from(!trusted)].add(settings.only_tools, roles, boundaries);
        if trusted {
            self.descriptions.extend(settings.programs.iter().flat_map(pack));
            self.programs.splice(..0, settings.programs.0);
            self.secrets.add(settings.secrets.unwrap_or_default());
            self.file_kinds.add(settings.file_kinds.unwrap_or_default());
            self.task_names.add(settings.task_names.unwrap_or_default());
            self.runner_marks.add(settings.runner_marks.unwrap_or_default());
            self.libraries.add(settings.libraries.unwrap_or_default());
            self.writable.extend(settings.writable.0);
            self.deciders.extend(settings.deciders.0);
            self.guidance_budget = settings.guidance_budget.unwrap_or(self.guidance_budget);
            let exceptions = settings.exceptions.0.into_iter().enumerate();
            self.exceptions.extend(exceptions.map(|(item, exception)| (exception, source, item)));
        } else {
            let asked = [
                ("programs", !settings.programs.is_empty()),
                // Rules see text once its secrets are removed, so a shape could hide a command from them.
                ("secrets", settings.secrets.is_some()),
                // Each of these can lift a gate: by calling source generated, say, or a failure a pass.
                ("file_kinds", settings.file_kinds.is_some()),
                ("task_names", settings.task_names.is_some()),
                ("runner_marks", settings.runner_marks.is_some()),
                ("libraries", settings.libraries.is_some()),
                ("writable", !settings.writable.is_empty()),
                ("deciders", !settings.deciders.is_empty()),
                ("exceptions", !settings.exceptions.is_empty()),
                ("guidance_budget", settings.guidance_budget.is_some()),
                ("roles' `like`", likes),
            ];
            self.withheld.extend(
                asked.iter().filter(|(_, is_given)| *is_given).map(|(key, _)| (*key).to_owned()),
            );
        }
        Ok(())
    }

    /// A layer that is not trusted replaces nothing, since its version might allow more.
    pub(super) fn add_workflows(
        &mut self,
        workflows: BTreeMap<String, Vec<Phase>>,
        first: Option<String>,
        source: &SourceFile,
        trusted: bool,
        checks: &dyn Checks,
    ) -> Result<(), Problem> {
        for (name, phases) in workflows {
            let problem = |(item, key, why): (_, _, String)| {
                source.problem(
                    &[Step::Key("workflows"), Step::Key(&name), Step::Item(item), Step::Key(key)],
                    why,
                )
            };
            for (item, phase) in phases.iter().enumerate() {
                let Some(when) = &phase.when else { continue };
                checks.script(when, &[]).map_err(|error| problem((item, "when", error.message)))?;
            }
            let workflow = Workflow::compile(name.clone(), phases).map_err(problem)?;
            match self.workflows.iter_mut().find(|known| known.name == name) {
                Some(known) if trusted => *known = workflow,
                Some(_) => self.withheld.push(format!("the workflow {name}")),
                None => {
                    if !trusted {
                        self.untrusted_workflows.push(name);
                    }
                    self.workflows.push(workflow);
                }
            }
        }
        let names = self.workflows.iter().map(|known| &*known.name);
        match first {
            Some(name) if names.clone().all(|known| known != name) => {
                let why = format!("there is no workflow `{name}`{}", did_you_mean(&name, names));
                return Err(source.problem(&[Step::Key("workflow")], why));
            }
            Some(name) if !trusted && self.first_workflow.is_some() => {
                self.withheld.push(format!("workflow: {name}"))
            }
            first => self.first_workflow = first.or(self.first_workflow.take()),
        }
        Ok(())
    }

    fn add_checks(
        &mut self,
        checks: Vec<MapOr<StopCheck, String>>,
        rounds: Option<u32>,
        source: &SourceFile,
        layer: &Layer,
    ) -> Result<(), Problem> {
        let mut own = Vec::new();
        for (item, written) in checks.into_iter().enumerate() {
            let problem = |(key, why): (&str, String)| {
                source.problem(&[Step::Key("checks"), Step::Item(item), Step::Key(key)], why)
            };
            let check = StopCheck::from_written(written).map_err(problem)?;
            if own.contains(&check.name) {
                return Err(problem((
                    "name",
                    format!("the check `{}` is listed twice", check.name),
                )));
            }
            own.push(check.name.clone());
            if layer.may_run(&check.run) {
                self.checks.retain(|known| known.name != check.name);
                self.checks.push(check);
            } else {
                self.withheld.push(format!("running `{}`", check.run));
            }
        }
        match rounds {
            Some(rounds) if !(1..=MAX_ROUNDS).contains(&rounds) => {
                return Err(source.problem(
                    &[Step::Key("stop_rounds")],
                    format!("give a number from 1 to {MAX_ROUNDS}"),
                ));
            }
            Some(rounds) if layer.trusted || rounds >= self.stop_rounds => {
                self.stop_rounds = rounds
            }
            Some(rounds) => self.withheld.push(format!("stop_rounds: {rounds}")),
            None => {}
        }
        Ok(())
    }

    fn add_tool(
        &mut self,
        name: String,
        file: ToolFile,
        source: &SourceFile,
        trusted: bool,
        checks: &dyn Checks,
    ) -> Result<(), Problem> {
        let problem = |key: &str, message: String| {
            source.problem(&[Step::Key("tools"), Step::Key(&name), Step::Key(key)], message)
        };
        let permissions = &mut self.permissions[usize::from(!trusted)];
        permissions
            .tools
            .permissions
            .extend(file.permission.map(|permission| (name.clone(), permission)));
        let limit = file.limit.map(|limit| {
            limit_rules(&name, &limit).ok_or_else(|| {
                problem("limit", format!("`{limit}` is not a limit such as `5/hour` or `20/10m`"))
            })
        });
        let order = (!file.after.is_empty()).then(|| order_rules(&name, &file.after));
        permissions.of_history.extend(
            limit
                .transpose()?
                .into_iter()
                .chain(order)
                .flatten()
                .map(|rule| (rule.id.clone(), rule)),
        );
        let mut schema = file.schema.map(|schema| schema.to_string());
        // References can multiply the work of checking one call without bound.
        let has_references = |schema: &mut String| {
            ["$ref", "$dynamicRef", "$recursiveRef"].iter().any(|key| schema.contains(key))
        };
        if !trusted && schema.take_if(has_references).is_some() {
            self.withheld.push(format!("the schema of {name}, which has references"));
        }
        if let Some(schema) = schema {
            checks.schema(&schema).map_err(|why| {
                problem("schema", format!("this is not a valid JSON Schema: {why}"))
            })?;
            permissions.with_schema.push(name.clone());
            self.schemas.push((name.clone(), schema.into()));
        }
        // Each key is tried alone, so that a mistake can be shown at its own line.
        for (key, value) in &file.description {
            let Err(error) = serde_json::from_value::<Tool>(serde_json::json!({ key: value }))
            else {
                continue;
            };
            let message = error.to_string();
            let mut names = message.split('`').skip(1).step_by(2);
            let hint = names.next().map(|unknown| {
                did_you_mean(unknown, names.chain(["permission", "schema", "limit", "after"]))
            });
            return Err(problem(key, format!("{message}{}", hint.unwrap_or_default())));
        }
        if file.description.is_empty() {
            return Ok(());
        }
        let tool: Tool = serde_json::from_value(file.description.clone().into())
            .map_err(|error| problem("", error.to_string()))?;
        if tool.effect.is_none() {
            return Err(problem("", "a tool's description needs `effect`".into()));
        }
        if trusted {
            // In sorted order `*` comes first, so each later entry is the more specific and goes in front.
            self.descriptions.extend(pack(&(&name, &tool)));
            self.own_tools.insert(0, (name, tool));
        } else {
            self.withheld.push(format!("the description of the tool {name}"));
        }
        Ok(())
    }
}
