//! Runs the examples that rules and patterns carry, through the same runtime as real events.

mod steps;

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use snaffle_data::SourceFile;
use snaffle_engine::{DueCheck, Judgement, PolicyValidator, SCRIPT_FAILED};
use snaffle_event::{Decision, Event, EventBody, Verdict};
use snaffle_policy::{Compiled, Example, Layer, Level, Policy, Profile, Rule, compile};
use snaffle_rootcause::Pattern;
use steps::Scenario;
pub use steps::{example_steps, recorded_event};

use crate::store::Address;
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
        let Compiled { policy, examples, .. } = self.compile()?;
        let mut player = Player { layers: self.all_layers(), policies: HashMap::new() };
        player.policies.insert((player.layers.len(), None), policy.clone());
        let examples = examples.iter().filter(|example| is_wanted(&example.rule));
        let of_rules = examples.map(|example| player.play(example));
        let patterns = policy.patterns.iter().filter(|pattern| is_wanted(&pattern.id));
        let of_patterns = patterns.flat_map(|pattern| {
            pattern.examples.iter().map(|output| classify(&policy, pattern, output))
        });
        let mut run = TestRun::default();
        for failure in of_rules.chain(of_patterns) {
            run.passed += usize::from(failure.is_none());
            run.failures.extend(failure);
        }
        Ok(run)
    }
}

fn classify(policy: &Policy, pattern: &Pattern, output: &str) -> Option<ExampleFailure> {
    let id = &pattern.id;
    let class = match policy.patterns.of_provider(output) {
        Some(found) if pattern.provider => found.id.clone(),
        _ => policy.conventions().read(output).failure(None, &policy.patterns).class,
    };
    (class != *id).then(|| ExampleFailure {
        subject: id.to_owned(),
        example: output.into(),
        expected: format!("it is classed as {id}"),
        problem: format!("it is classed as {class}"),
        ..ExampleFailure::default()
    })
}

/// Plays rules' examples, and compiles each policy that they need once.
struct Player {
    layers: Vec<Layer>,
    /// By the number of layers, and an example's own settings.
    policies: HashMap<(usize, Option<String>), Policy>,
}

impl Player {
    fn play(&mut self, example: &Example) -> Option<ExampleFailure> {
        let mut steps = Vec::new();
        let problem = self.try_play(example, &mut steps).err()?;
        Some(ExampleFailure {
            subject: example.rule.to_string(),
            place: Some(format!("{}:{}", example.source.name, example.line())),
            example: example.steps.clone(),
            expected: if example.fires { "it fires" } else { "it passes" }.into(),
            problem,
            steps,
        })
    }

    fn try_play(&mut self, example: &Example, played: &mut Vec<PlayedStep>) -> Result<(), String> {
        let scenario = Scenario::read(&example.steps)?;
        let mut policy = self.policy(example, scenario.settings)?;
        let rule = policy.all_rules().find(|rule| rule.id == example.rule);
        let rule = rule.cloned().ok_or("the rule is in a higher layer")?;
        if rule.level == Level::Off {
            let must_fire = example.fires && self.is_test(example);
            return if must_fire { Err("the rule is switched off".into()) } else { Ok(()) };
        }
        policy.profile = profile_for(&rule, &policy);
        // What a project remembers must not pass from one example to the next, so each has its own runtime.
        let runtime = Runtime::builder().policy(policy).replaying_with(scenario.files).build();
        let mut last = Judgement::default();
        // Why the rule did not fire on the last step.
        let mut miss = None;
        for (number, step) in (1..).zip(&scenario.steps) {
            let mut met = PlayedStep {
                step: step.written.clone(),
                decision: Decision::Allow,
                rules: Vec::new(),
            };
            if let Some(order) = step.written.get("order") {
                let order = serde_json::from_value(order.clone())
                    .map_err(|error| format!("`order`: {error}"))?;
                let given = runtime.direct_at(&step.sender(), order, "a person".into());
                given.map_err(|error| error.to_string())?;
                played.push(met);
                continue;
            }
            // A call that comes with its result is judged at the hook point that the rule is about.
            let is_tried = |event: &Event| rule.hooks.contains(&event.body.hook_point());
            let judged = step.events.iter().rposition(is_tried).unwrap_or(0);
            for (at, event) in step.events.iter().enumerate() {
                let judgement = if let Some(command) = step.written["check"].as_str() {
                    suppose_check(&runtime, event, command)
                } else if number == scenario.steps.len() && at == judged {
                    judge_rule(&runtime, event, &rule).map(|judged| {
                        (last, miss) = judged;
                        last.clone()
                    })
                } else {
                    runtime.try_handle(event, None).map(|decided| decided.record.judgement)
                };
                let judgement = judgement.map_err(|error| error.to_string())?;
                met.decision = met.decision.max(judgement.verdict.decision);
                met.rules.extend(judgement.fired().map(str::to_owned));
                if let Some(failure) = script_failure(&judgement.verdict) {
                    played.push(met);
                    return Err(failure);
                }
            }
            played.push(met);
        }
        let finding = last.verdict.findings.iter().find(|finding| rule.id == finding.rule);
        let message = finding.map(|finding| &finding.message).or(last.verdict.context.as_ref());
        match (example.fires, last.fired().any(|fired| rule.id == fired), miss) {
            (false, true, _) => Err(format!("it fires: {}", message.map_or("", String::as_str))),
            (true, false, Some(why)) => Err(format!("it passes, because {why}")),
            (true, false, None) => Err("it passes".into()),
            _ => Ok(()),
        }
    }

    fn is_test(&self, example: &Example) -> bool {
        let mut tests = self.layers.iter().flat_map(|layer| &layer.tests);
        tests.any(|file| file.name == example.source.name)
    }

    fn policy(&mut self, example: &Example, settings: Option<String>) -> Result<Policy, String> {
        let has_it = |layer: &Layer| layer.files().any(|file| file.name == example.source.name);
        let depth = self.layers.iter().rposition(has_it).map_or(self.layers.len(), |own| own + 1);
        let key = (depth, settings.clone());
        if let Some(policy) = self.policies.get(&key) {
            return Ok(policy.clone());
        }
        let mut layers = self.layers[..depth].to_vec();
        let settings = settings.iter().map(|text| SourceFile::new("settings", text)).collect();
        layers.push(Layer { trusted: true, settings, ..Layer::default() });
        let compiled = compile(&layers, &PolicyValidator).map_err(|problems| {
            problems.iter().map(|problem| problem.message.clone()).collect::<Vec<_>>().join("; ")
        })?;
        Ok(self.policies.entry(key).or_insert(compiled.policy).clone())
    }
}

/// Records `result` as that of the check `command`, which is never run.
fn suppose_check(runtime: &Runtime, result: &Event, command: &str) -> Result<Judgement, Error> {
    let EventBody::ToolResult { output, exit_code, .. } = &result.body else {
        return Ok(runtime.try_handle(result, None)?.record.judgement);
    };
    let folder = result.cwd.clone().unwrap_or_default();
    let state = runtime.store(&result.session)?.state(&result.session)?;
    let check = DueCheck::new(command.to_owned(), folder, Duration::ZERO, &state);
    Ok(runtime.record_check(result, &check, output, exit_code.or(Some(0)))?.record.judgement)
}

/// Judges `event` in its session. If `rule` does not fire, it also says why.
fn judge_rule(
    runtime: &Runtime,
    event: &Event,
    rule: &Rule,
) -> Result<(Judgement, Option<String>), Error> {
    let mut store = runtime.store(&event.session)?;
    let mut transaction = store.begin(Address::of(event, None))?;
    let explanation = runtime.judge.explain(event, transaction.state())?;
    let miss = match explanation.trials.iter().find(|trial| trial.rule == rule.id) {
        Some(trial) => trial.miss.map(|miss| miss.to_string()),
        None => Some(format!("it is not tried on `{}`", event.body.hook_point())),
    };
    Ok((transaction.commit(explanation.record)?.record.judgement, miss))
}

fn script_failure(verdict: &Verdict) -> Option<String> {
    let findings = verdict.findings.iter().map(|finding| (&*finding.rule, &finding.message));
    let reminders = verdict.context.iter().map(|context| ("a reminder", context));
    findings.chain(reminders).find_map(|(rule, message)| {
        let (_, error) = message.split_once(SCRIPT_FAILED)?;
        Some(format!("the script of {rule} fails: {error}"))
    })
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
