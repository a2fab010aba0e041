//! What each record adds to the counters. The metrics' names are part of the stored format.

use std::borrow::Cow;

use snaffle_engine::{EventRef, FindingOutcome, Judgement, Note, Observed, Record};
use snaffle_event::{Decision, HookPoint, Position, RuleId, named_enum};
use snaffle_ledger::{Aggregation, CounterDelta, Subject};
use snaffle_rootcause::UNCLASSIFIED;

use crate::proposals::phrase_of;

named_enum! {
    /// What is counted, and by what key.
    pub enum Metric {
        /// Sessions, at their first event.
        Sessions = "sessions",
        /// Sessions again, at each agent's first event.
        AgentSessions = "agent_sessions",
        /// Sessions again, at the first event in each role.
        RoleSessions = "role_sessions",
        /// Sessions that joined a job, by its trace id.
        Joined = "joined",
        /// Events, by type.
        Events = "events",
        /// Calls that were sent again after a wait for a person, which are not counted as events.
        Resumed = "resumed",
        /// Calls, stops and any other event with a finding, by what became of them: `clean` or a level.
        Actions = "actions",
        /// Findings that denied, by rule.
        Denied = "deny",
        /// Findings that asked, by rule.
        Asked = "ask",
        /// Findings that warned, by rule.
        Warned = "warn",
        /// Findings that were only recorded, by rule.
        Shadowed = "shadow",
        /// Findings after which the agent corrected itself, by rule.
        Corrected = "corrected",
        /// Findings that it drew again, by rule.
        Repeated = "repeated",
        /// Findings whose call a person let run, by rule.
        Overridden = "overridden",
        /// Findings that a person marked wrong, by rule.
        Wrong = "wrong",
        /// Findings with no outcome, by rule.
        Open = "open",
        /// Warnings and shadow findings that a failure soon followed, by rule.
        Foretold = "foretold",
        /// Actions with a finding, by principle.
        Breaches = "breaches",
        /// Stops let through at the cap, by rule.
        Unmet = "unmet",
        /// Reminders, by rule.
        Reminded = "reminded",
        /// Wakings, by methodology.
        Woke = "woke",
        /// Times that guidance was given, by methodology.
        Guided = "guided",
        /// Incidents opened, by class.
        Opened = "opened",
        /// Those that were a failed check.
        FailedChecks = "failed_checks",
        /// Those of no class, by their message without its particulars.
        Unclassified = "unclassified",
        /// Those that were closed, by class.
        Closed = "closed",
        /// The fixes that those took, by class.
        Fixes = "fixes",
        /// The milliseconds that they took, by class.
        Closing = "closing",
        /// Calls of tools that the policy did not describe, by tool.
        Undescribed = "undescribed",
        /// Characters given to agents, by rule or methodology. Traces have no key.
        Injected = "injected",
        /// Calls that waited for a person.
        Requests = "requests",
        /// People's answers to them.
        Answers = "answers",
        /// Watches that saw what they look out for.
        Escalations = "escalations",
        /// Decisions on proposals.
        Decisions = "decisions",
    }
}

/// The key of actions that drew no finding.
pub const CLEAN: &str = "clean";

impl Metric {
    /// Findings, from the strictest level to the mildest.
    pub const FINDINGS: [Self; 4] = [Self::Denied, Self::Asked, Self::Warned, Self::Shadowed];

    /// Findings with this decision.
    pub fn of(decision: Decision) -> Self {
        match decision {
            Decision::Deny => Self::Denied,
            Decision::Ask => Self::Asked,
            Decision::Warn => Self::Warned,
            Decision::Allow => Self::Shadowed,
        }
    }

    /// Findings with this outcome.
    pub fn of_outcome(outcome: FindingOutcome) -> Self {
        match outcome {
            FindingOutcome::Open => Self::Open,
            FindingOutcome::Corrected => Self::Corrected,
            FindingOutcome::Repeated => Self::Repeated,
            FindingOutcome::Overridden => Self::Overridden,
            FindingOutcome::Wrong => Self::Wrong,
        }
    }

    fn aggregation(self) -> Aggregation {
        match self {
            Self::Joined => Aggregation::None,
            Self::Unclassified | Self::Undescribed => Aggregation::OwnRow,
            _ => Aggregation::SharedRow,
        }
    }

    /// Whether the records behind it can be looked up. Listing the commonest would cost each event a write.
    pub fn is_listed(self, key: &str) -> bool {
        match self {
            Self::Events => key == HookPoint::ToolCall.name() || key == HookPoint::Stop.name(),
            Self::Actions => key != CLEAN,
            Self::Resumed | Self::Fixes | Self::Closing | Self::Injected => false,
            _ => true,
        }
    }
}

/// How the ids of the sessions that hold Snaffle's own records begin.
pub const OWN_SESSIONS: &str = "snaffle:";

/// Whether a counter's `key` is the rule or methodology `subject`, or one of that methodology's rules.
pub fn belongs_to(key: &str, subject: &str) -> bool {
    RuleId::from(key).belongs_to(subject)
}

/// What one record adds, as it is gathered.
struct Deltas<'a> {
    /// The record's own place, time and agent.
    own: Subject<'a>,
    all: Vec<CounterDelta<'a>>,
}

impl<'a> Deltas<'a> {
    fn count(&mut self, metric: Metric, key: impl Into<Cow<'a, str>>) {
        self.add(self.own, metric, key, 1);
    }

    fn add(
        &mut self,
        subject: Subject<'a>,
        metric: Metric,
        key: impl Into<Cow<'a, str>>,
        amount: i64,
    ) {
        let key = key.into();
        if amount != 0 {
            self.all.push(CounterDelta {
                subject,
                metric: metric.name(),
                is_listed: metric.is_listed(&key),
                aggregation: metric.aggregation(),
                key,
                amount,
            });
        }
    }
}

fn subject(stamp: &EventRef) -> Subject<'_> {
    let EventRef { at, time, project, agent, role } = stamp;
    Subject { position: at.0, time: *time, project, agent: agent.as_deref(), role: role.as_deref() }
}

/// What `record`, at `position` in its session, adds to the counters.
pub fn counter_deltas(record: &Record, position: Position) -> Vec<CounterDelta<'_>> {
    let observation = &*record.observation;
    let Judgement { verdict, notes, .. } = &record.judgement;
    let agent = observation.agent.as_deref();
    let role = observation.role.as_deref();
    let own = Subject {
        position: position.0,
        time: observation.time,
        project: observation.project(),
        agent,
        role,
    };
    let mut deltas = Deltas { own, all: Vec::new() };
    let hook = observation.hook_point();
    let call = if hook == HookPoint::ToolCall { observation.call() } else { None };
    match &observation.what {
        Observed::Decision(_) => {
            deltas.count(Metric::Decisions, "");
            return deltas.all;
        }
        Observed::Directive(_) | Observed::Custom { .. }
            if observation.session.starts_with(OWN_SESSIONS) =>
        {
            return deltas.all;
        }
        Observed::Approval(_) => deltas.count(Metric::Answers, ""),
        _ => {}
    }
    // A session that was pruned opens again at a later position.
    let opens = |note: &Note| matches!(note, Note::Policy { replaces: None, .. });
    if position.index() == 0 || notes.iter().any(opens) {
        deltas.count(Metric::Sessions, "");
    }
    if verdict.request.is_some() {
        deltas.count(Metric::Requests, "");
    }
    if call.is_some_and(|call| call.resumes) {
        deltas.count(Metric::Resumed, "");
    } else {
        deltas.count(Metric::Events, hook.name());
        if !verdict.findings.is_empty() {
            deltas.count(Metric::Actions, Metric::of(verdict.decision).name());
        } else if matches!(hook, HookPoint::ToolCall | HookPoint::Stop) {
            deltas.count(Metric::Actions, CLEAN);
        }
        if let Some(call) = call.filter(|call| call.undescribed) {
            deltas.count(Metric::Undescribed, snaffle_event::text::start(&call.tool, 200));
        }
        let mut principles: Vec<_> =
            verdict.findings.iter().filter_map(|finding| finding.principle.as_deref()).collect();
        principles.sort_unstable();
        principles.dedup();
        principles.into_iter().for_each(|principle| deltas.count(Metric::Breaches, principle));
    }
    for finding in observation.new_findings(verdict) {
        deltas.count(Metric::of(finding.decision), &finding.rule);
        deltas.count(Metric::Open, &finding.rule);
    }
    notes.iter().for_each(|note| count_note(&mut deltas, note));
    count_text(&mut deltas, record);
    deltas.all
}

fn count_note<'a>(deltas: &mut Deltas<'a>, note: &'a Note) {
    match note {
        Note::Woke { methodology } => deltas.count(Metric::Woke, methodology),
        Note::Guided { methodology, .. } => deltas.count(Metric::Guided, methodology),
        Note::Reminded { rule, .. } => deltas.count(Metric::Reminded, rule.as_str()),
        Note::GateUnmet { rule } => deltas.count(Metric::Unmet, rule.as_str()),
        Note::Joined { trace } => deltas.count(Metric::Joined, trace),
        Note::Escalated { .. } => deltas.count(Metric::Escalations, ""),
        Note::NewAgent => deltas.count(Metric::AgentSessions, ""),
        Note::NewRole => deltas.count(Metric::RoleSessions, ""),
        Note::IncidentOpened { trace, gates } => {
            deltas.count(Metric::Opened, &trace.class);
            if *gates {
                deltas.count(Metric::FailedChecks, "");
            }
            if trace.class == UNCLASSIFIED
                && let Some(phrase) = phrase_of(&trace.symptom)
            {
                deltas.count(Metric::Unclassified, phrase);
            }
        }
        // A closing is counted at the incident's opening, and an outcome at its finding, so that the two agree under any filter.
        Note::IncidentClosed { class, opened, fixes } => {
            let took = (deltas.own.time - opened.time).max(0);
            let opened = subject(opened);
            deltas.add(opened, Metric::Closed, class, 1);
            deltas.add(opened, Metric::Fixes, class, (*fixes).into());
            deltas.add(opened, Metric::Closing, class, took);
        }
        Note::Outcome { rule, finding, was, now: outcome } => {
            deltas.add(subject(finding), Metric::of_outcome(*was), rule.as_str(), -1);
            deltas.add(subject(finding), Metric::of_outcome(*outcome), rule.as_str(), 1);
        }
        Note::Foretold { rule, finding } => {
            deltas.add(subject(finding), Metric::Foretold, rule.as_str(), 1)
        }
        Note::Policy { .. }
        | Note::Phase { .. }
        | Note::GoalEnded { .. }
        | Note::Slept { .. }
        | Note::IncidentDropped { .. }
        | Note::IncidentSetAside { .. }
        | Note::Approved { .. } => {}
    }
}

/// Shares out what the agent is told among the rules and methodologies that say it.
fn count_text<'a>(deltas: &mut Deltas<'a>, record: &'a Record) {
    let verdict = &record.judgement.verdict;
    let Some(text) = verdict.for_agent() else { return };
    let findings =
        verdict.told().map(|finding| (finding.rule.as_str(), finding.to_string().chars().count()));
    let notes = record.judgement.notes.iter().filter_map(|note| match note {
        Note::Guided { methodology, characters } => Some((methodology.as_str(), *characters)),
        Note::Reminded { rule, characters } => Some((rule.as_str(), *characters)),
        _ => None,
    });
    let mut rest = text.chars().count();
    for (id, characters) in findings.chain(notes) {
        let share = characters.min(rest);
        rest -= share;
        deltas.add(deltas.own, Metric::Injected, id, share as i64);
    }
    deltas.add(deltas.own, Metric::Injected, "", rest as i64);
}
