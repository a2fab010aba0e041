//! Runs the examples that rules and patterns carry, through the same runtime as real events.

mod steps;

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;
use snaffle_data::SourceFile;
use snaffle_engine::{Judgement, PolicyChecks, SCRIPT_FAILED};
use snaffle_event::Decision;
use snaffle_policy::{Example, Layer, Level, Policy, Profile, Rule, compile};
use snaffle_rootcause::{Patterns, Reading};
use steps::Scene;
pub use steps::{example_steps, recorded_event};

use crate::{Error, PolicyFiles, Runtime};

/// What became of a policy's examples.
#[derive(Debug, Clone, Default, Serialize)]
pub struct TestRun {
    /// How many gave the result that they are listed under.
    pub passed: usize,
    /// The others.
    pub failures: Vec<ExampleFailure>,
}

/// An example that does not give the result that it is listed under.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ExampleFailure {
    /// The rule or pattern.
    pub subject: String,
    /// The file and line of a rule's example.
    pub place: Option<String>,
    /// The example as written.
    pub example: Value,
    /// What it is listed under.
    pub expected: String,
    /// What happened instead.
    pub problem: String,
    /// The steps that were played.
    pub steps: Vec<PlayedStep>,
}

/// One step of an example, with what it met.
#[derive(Debug, Clone, Serialize)]
pub struct PlayedStep {
    /// The step as written.
    pub step: Value,
    /// The strictest decision on its events.
    pub decision: Decision,
    /// The rules that fired on them.
    pub rules: Vec<String>,
}

impl PolicyFiles {
    /// Runs the examples of the rules and patterns whose ids `is_wanted` accepts.
    ///
    /// An example is played under its own layer and those below, so that an exception above does not make it fail.
    pub fn test(&self, is_wanted: impl Fn(&str) -> bool) -> Result<TestRun, Error> {
        let (compiled, mut run) = (self.compile()?, TestRun::default());
        let mut stage = Stage { layers: self.all_layers(), policies: HashMap::new() };
        stage.policies.insert((stage.layers.len(), None), compiled.policy.clone());
        let of_rules = compiled
            .examples
            .iter()
            .filter(|example| is_wanted(&example.rule))
            .map(|example| stage.play(example));
        let patterns = &compiled.policy.patterns;
        let of_patterns =
            patterns.iter().filter(|pattern| is_wanted(&pattern.id)).flat_map(|pattern| {
                pattern
                    .examples
                    .iter()
                    .map(|output| classify(patterns, &pattern.id, pattern.provider, output))
            });
        for failure in of_rules.chain(of_patterns) {
            run.passed += usize::from(failure.is_none());
            run.failures.extend(failure);
        }
        Ok(run)
    }
}

fn classify(
    patterns: &Patterns,
    id: &str,
    is_of_provider: bool,
    output: &str,
) -> Option<ExampleFailure> {
    let of_provider =
        patterns.of_provider(output).filter(|_| is_of_provider).map(|found| found.id.clone());
    let class = of_provider.unwrap_or_else(|| Reading::of(output).failure(None, patterns).class);
    (class != id).then(|| ExampleFailure {
        subject: id.to_owned(),
        example: output.into(),
        expected: format!("it is classed as {id}"),
        problem: format!("it is classed as {class}"),
        ..ExampleFailure::default()
    })
}

struct Stage {
    layers: Vec<Layer>,
    /// By the number of layers, and an example's own settings.
    policies: HashMap<(usize, Option<String>), Policy>,
}

impl Stage {
    fn play(&mut self, example: &Example) -> Option<ExampleFailure> {
        let mut steps = Vec::new();
        let problem = self.try_play(example, &mut steps).err()?;
        Some(ExampleFailure {
            subject: example.rule.clone(),
            place: Some(format!("{}:{}", example.source.name, example.line())),
            example: example.steps.clone(),
            expected: if example.fires { "it fires" } else { "it passes" }.into(),
            problem,
            steps,
        })
    }

    fn try_play(&mut self, example: &Example, played: &mut Vec<PlayedStep>) -> Result<(), String> {
        let scene = Scene::read(&example.steps)?;
        let mut policy = self.policy(example, scene.settings)?;
        let rule = policy
            .all_rules()
            .find(|rule| rule.id == example.rule)
            .cloned()
            .ok_or("the rule is in a higher layer")?;
        if rule.level == Level::Off {
            return if example.fires && self.is_test(example) {
                Err("the rule is switched off".into())
            } else {
                Ok(())
            };
        }
        policy.profile = profile_for(&rule, &policy);
        // What a project remembers must not pass from one example to the next, so each has its own runtime.
        let runtime = Runtime::builder().policy(policy).replaying_with(scene.files).build();
        let (count, mut last, mut miss) = (scene.steps.len(), Judgement::default(), None);
        for (index, (step, events)) in scene.steps.into_iter().enumerate() {
            let mut step = PlayedStep { step, decision: Decision::Allow, rules: Vec::new() };
            // A call that comes with its result is judged at the hook point that the rule is about.
            let judged = events
                .iter()
                .rposition(|event| rule.hooks.contains(&event.body.hook_point()))
                .unwrap_or(0);
            for (at, event) in events.iter().enumerate() {
                if let Some(order) = step.step.get("order") {
                    let order = serde_json::from_value(order.clone())
                        .map_err(|error| format!("`order`: {error}"))?;
                    runtime
                        .direct_at(event, order, "a person".into())
                        .map_err(|error| error.to_string())?;
                    continue;
                }
                let judgement = if let Some(command) = step.step["check"].as_str() {
                    runtime
                        .suppose_check(event, command)
                        .map_err(|error| error.to_string())?
                        .record
                        .judgement
                } else if index + 1 == count && at == judged {
                    let explanation =
                        runtime.handle_explained(event).map_err(|error| error.to_string())?;
                    let trial = explanation.trials.iter().find(|trial| trial.rule == rule.id);
                    miss = trial.map_or(
                        Some(format!("it is not tried on `{}`", event.body.hook_point())),
                        |trial| trial.miss.map(|miss| miss.to_string()),
                    );
                    last = explanation.record.judgement;
                    last.clone()
                } else {
                    runtime
                        .try_handle(event, None)
                        .map_err(|error| error.to_string())?
                        .record
                        .judgement
                };
                step.decision = step.decision.max(judgement.verdict.decision);
                step.rules.extend(judgement.fired().map(str::to_owned));
                let findings = judgement
                    .verdict
                    .findings
                    .iter()
                    .map(|finding| (finding.rule.as_str(), &finding.message));
                let mut messages = findings
                    .chain(judgement.verdict.context.iter().map(|context| ("a reminder", context)));
                if let Some((rule, error)) = messages
                    .find_map(|(rule, message)| Some((rule, message.split_once(SCRIPT_FAILED)?.1)))
                {
                    played.push(step);
                    return Err(format!("the script of {rule} fails: {error}"));
                }
            }
            played.push(step);
        }
        let message = last
            .verdict
            .findings
            .iter()
            .find(|finding| finding.rule == rule.id)
            .map(|finding| &finding.message);
        match (example.fires, last.fired().any(|fired| fired == rule.id)) {
            (false, true) => Err(format!(
                "it fires: {}",
                message.or(last.verdict.context.as_ref()).map_or("", String::as_str)
            )),
            (true, false) => Err(format!(
                "it passes{}",
                miss.map(|why| format!(", because {why}")).unwrap_or_default()
            )),
            _ => Ok(()),
        }
    }

    fn is_test(&self, example: &Example) -> bool {
        self.layers
            .iter()
            .flat_map(|layer| &layer.tests)
            .any(|file| file.name == example.source.name)
    }

    fn policy(&mut self, example: &Example, settings: Option<String>) -> Result<Policy, String> {
        let own = self
            .layers
            .iter()
            .rposition(|layer| layer.files().any(|file| file.name == example.source.name));
        let key = (own.map_or(self.layers.len(), |own| own + 1), settings);
        if let Some(policy) = self.policies.get(&key) {
            return Ok(policy.clone());
        }
        let mut layers = self.layers[..key.0].to_vec();
        let settings = key.1.iter().map(|text| SourceFile::new("settings", text)).collect();
        layers.push(Layer { trusted: true, settings, ..Layer::default() });
        let compiled = compile(&layers, &PolicyChecks).map_err(|problems| {
            problems.iter().map(|problem| problem.message.clone()).collect::<Vec<_>>().join("; ")
        })?;
        Ok(self.policies.entry(key).or_insert(compiled.policy).clone())
    }
}

/// A rule that wakes only under `strict` is tried under it. Under `audit` none could be seen to fire.
fn profile_for(rule: &Rule, policy: &Policy) -> Profile {
    let is_strict = |profiles: &[Profile]| profiles == [Profile::Strict];
    let conditions = &policy.methodologies[rule.methodology].activate;
    let sleeps_otherwise = !conditions.is_empty()
        && conditions.iter().all(|condition| is_strict(&condition.filter.profile));
    if sleeps_otherwise || is_strict(&rule.filter.profile) {
        Profile::Strict
    } else {
        policy.profile.max(Profile::Standard)
    }
}
