//! One session's audit report: the rules that were declared, against what was observed.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use snaffle_engine::{Note, Observed, POLICIES, Record};
use snaffle_event::{Decision, HookPoint, Identity, named_enum};
use snaffle_evolution::{Stored, action, moment};

use super::{Break, policy_digest};
use crate::policies::Description;
use crate::{Error, Runtime};

named_enum! {
    /// How a session kept to its rules.
    #[derive(Default)]
    pub enum Conformance {
        /// No rule fired.
        #[default]
        Pass = "pass",
        /// Rules fired, and nothing that was stopped ran.
        Warn = "warn",
        /// A call ran despite a denial, or the record does not hold.
        Fail = "fail",
    }
}

/// What a session did, under which rules.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Receipt {
    /// The session's id.
    pub session: String,
    /// How it kept to its rules.
    pub verdict: Conformance,
    /// Its main agent.
    pub identity: Identity,
    /// Its first project.
    pub project: String,
    /// When its first event came, in UTC.
    pub began: String,
    /// When its last did.
    pub ended: String,
    /// Whether its chain, its heads and its policies' texts hold.
    pub is_intact: bool,
    /// Where they do not.
    pub breaks: Vec<Break>,
    /// The policy that it opened under, and each that it changed to.
    pub policies: Vec<PolicyUse>,
    /// Its events, its calls by decision, and its tokens.
    pub counts: BTreeMap<&'static str, u64>,
    /// Its calls by tool.
    pub tools: BTreeMap<String, u64>,
    /// Every rule that was declared or that fired, by id.
    pub rules: BTreeMap<String, RuleUse>,
    /// The calls that had a result although they were denied, or a person had refused them.
    pub ran_despite_denial: Vec<NotedEvent>,
    /// The stops that were let through at the cap.
    pub unmet_gates: Vec<NotedEvent>,
    /// What people answered and ordered, what watches did, and how goals ended.
    pub interventions: Vec<NotedEvent>,
    /// Its phases, if it had any.
    pub phases: Option<Phases>,
}

/// The order of phases that was declared, against the one that was observed.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Phases {
    /// The latest workflow.
    pub workflow: String,
    /// Its phases.
    pub declared: Vec<String>,
    /// Those that the session entered.
    pub observed: Vec<Visit>,
}

/// One stay in a phase.
#[derive(Debug, Clone, Serialize)]
pub struct Visit {
    /// The phase.
    pub phase: String,
    /// The place in the session of the event that began it, from 0.
    pub index: u64,
    /// Who moved the session there.
    pub by: String,
    /// The workflow declares that move.
    pub is_in_order: bool,
}

/// A policy, from the event at which it came into force.
#[derive(Debug, Clone, Serialize)]
pub struct PolicyUse {
    /// Its hash.
    pub hash: String,
    /// That event's place in the session, from 0.
    pub index: u64,
    /// Its time, in UTC.
    pub time: String,
}

/// One rule in one session.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleUse {
    /// Its level in each of the session's policies in turn. A rule that a policy lacks is `off` there.
    pub levels: Vec<String>,
    /// Its findings.
    pub findings: u64,
    /// The calls that it denied and that ran.
    pub breached: u64,
}

/// One event.
#[derive(Debug, Clone, Serialize)]
pub struct NotedEvent {
    /// Its place in the session, from 0.
    pub index: u64,
    /// What happened, on one line.
    pub action: String,
    /// The rules that it is about.
    pub rules: Vec<String>,
}

impl Runtime {
    /// The records of `session`, of which there is at least one.
    pub fn records_of(&self, session: &str) -> Result<Vec<Stored>, Error> {
        let records = self.archive(|archive| archive.session(session, 1, u64::MAX))?;
        if records.is_empty() { Err(Error::NoSession(session.to_owned())) } else { Ok(records) }
    }

    /// The audit report on `session`.
    pub fn receipt(&self, session: &str) -> Result<Receipt, Error> {
        let records = self.records_of(session)?;
        let audit = self.verify(Some(session), &[])?;
        let [first, last] = [0, records.len() - 1].map(|at| &*records[at].record.observation);
        let mut observations = records.iter().map(|stored| &*stored.record.observation);
        let main = observations.rfind(|observation| observation.agent.is_none());
        let counts = ["events", "calls", "warn", "ask", "deny", "tokens"].map(|name| (name, 0));
        let mut receipt = Receipt {
            session: session.to_owned(),
            identity: main.unwrap_or(first).identity.clone(),
            project: first.project().to_owned(),
            began: moment(first.time),
            ended: moment(last.time),
            is_intact: audit.ok,
            breaks: audit.chains.breaks,
            counts: counts.into(),
            ..Receipt::default()
        };
        let mut stopped = HashMap::new();
        records.iter().for_each(|stored| receipt.add(stored, &mut stopped));
        let texts = self.archive(|archive| {
            let hashes = receipt.policies.iter().map(|policy| &policy.hash);
            hashes.map(|hash| archive.ledger.keyed_value(POLICIES, hash)).collect()
        })?;
        receipt.declare(texts);
        receipt.verdict = if !receipt.is_intact || !receipt.ran_despite_denial.is_empty() {
            Conformance::Fail
        } else if receipt.rules.values().any(|rule| rule.findings > 0) {
            Conformance::Warn
        } else {
            Conformance::Pass
        };
        Ok(receipt)
    }
}

impl Receipt {
    /// `stopped` holds each call that was denied or asked about, by its record's id, with whether it is barred from running.
    fn add<'a>(&mut self, stored: &'a Stored, stopped: &mut HashMap<&'a str, (NotedEvent, bool)>) {
        let Stored { position, record, .. } = stored;
        let Record { observation, judgement, .. } = record;
        let index = position.index();
        let verdict = &judgement.verdict;
        let cause = record.parent.as_deref().unwrap_or_default();
        let noted = |rules: Vec<String>| NotedEvent { index, action: action(observation), rules };
        let mut count = |name: &str, amount| {
            self.counts.get_mut(name).into_iter().for_each(|count| *count += amount)
        };
        count("events", 1);
        match &observation.what {
            Observed::ModelCall { tokens } => count("tokens", *tokens),
            Observed::ToolCall(call) => {
                if !call.resumes {
                    count("calls", 1);
                    count(verdict.decision.name(), 1);
                    *self.tools.entry(call.tool.clone()).or_default() += 1;
                }
                if verdict.decision.blocks() {
                    let blocking = verdict.told().filter(|finding| finding.decision.blocks());
                    let call = noted(blocking.map(|finding| finding.rule.clone()).collect());
                    stopped.insert(&record.id, (call, verdict.decision == Decision::Deny));
                }
            }
            Observed::Approval(answer) => {
                if let Some((_, is_barred)) = stopped.get_mut(cause) {
                    *is_barred = answer.refused;
                }
            }
            Observed::ToolResult(_) => {
                if let Some((call, true)) = stopped.remove(cause) {
                    for rule in &call.rules {
                        self.rules.entry(rule.clone()).or_default().breached += 1;
                    }
                    self.ran_despite_denial.push(call);
                }
            }
            _ => {}
        }
        if observation.hook_point() == HookPoint::Approval && observation.what != Observed::Tick {
            self.interventions.push(noted(Vec::new()));
        }
        for finding in observation.new_findings(verdict) {
            self.rules.entry(finding.rule.clone()).or_default().findings += 1;
        }
        if policy_digest(record).is_some() {
            let time = moment(observation.time);
            self.policies.push(PolicyUse { hash: record.policy.clone(), index, time });
        }
        for note in &judgement.notes {
            match note {
                Note::GateUnmet { rule } => self.unmet_gates.push(noted(vec![rule.to_string()])),
                Note::Phase { phase, by, is_in_order, workflow, order } => {
                    let phases = self.phases.get_or_insert_default();
                    phases.workflow.clone_from(workflow);
                    phases.declared.clone_from(order);
                    let [phase, by] = [phase, by].map(String::clone);
                    phases.observed.push(Visit { phase, index, by, is_in_order: *is_in_order });
                }
                _ => self.interventions.extend(
                    note.intervention().map(|action| NotedEvent { action, ..noted(Vec::new()) }),
                ),
            }
        }
    }

    fn declare(&mut self, texts: Vec<Option<String>>) {
        let read = |text: Option<String>| {
            text.and_then(|text| serde_json::from_str::<Description>(&text).ok())
                .unwrap_or_default()
        };
        let policies: Vec<_> = texts.into_iter().map(read).collect();
        for id in policies.iter().flat_map(|policy| policy.rules.keys()) {
            self.rules.entry(id.clone()).or_default();
        }
        for (id, rule) in &mut self.rules {
            let levels = policies.iter().map(|policy| policy.rules.get(id));
            rule.levels =
                levels.map(|level| level.map_or("off", |level| level.name()).into()).collect();
        }
    }
}
