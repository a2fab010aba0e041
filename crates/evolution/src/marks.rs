//! What each record adds to the counters. The metrics' names are part of the stored format.

use std::borrow::Cow;

use snaffle_engine::{FindingOutcome, Note, Observed, Record, Stamp};
use snaffle_event::{Decision, HookPoint, named_enum};
use snaffle_ledger::{CounterDelta, Kept, Subject};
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
        /// Findings that the agent took to heart, by rule.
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
    pub fn of_fate(fate: FindingOutcome) -> Self {
        match fate {
            FindingOutcome::Open => Self::Open,
            FindingOutcome::Corrected => Self::Corrected,
            FindingOutcome::Repeated => Self::Repeated,
            FindingOutcome::Overridden => Self::Overridden,
            FindingOutcome::Wrong => Self::Wrong,
        }
    }

    fn kept(self) -> Kept {
        match self {
            Self::Joined => Kept::Nowhere,
            Self::Unclassified | Self::Undescribed => Kept::Apart,
            _ => Kept::Together,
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

struct Marks<'a> {
    own: Subject<'a>,
    all: Vec<CounterDelta<'a>>,
}

impl<'a> Marks<'a> {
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
                kept: metric.kept(),
                key,
                amount,
            });
        }
    }
}

fn subject(stamp: &Stamp) -> Subject<'_> {
    let Stamp { at, time, project, agent, role } = stamp;
    Subject { position: *at, time: *time, project, agent: agent.as_deref(), role: role.as_deref() }
}

/// What `record`, at `position` in its session, adds to the counters.
pub fn marks(record: &Record, position: u64) -> Vec<CounterDelta<'_>> {
    let (observation, verdict) = (&*record.observation, &record.judgement.verdict);
    let (agent, role) = (observation.agent.as_deref(), observation.role.as_deref());
    let own =
        Subject { position, time: observation.time, project: observation.project(), agent, role };
    let (mut marks, hook) = (Marks { own, all: Vec::new() }, observation.hook_point());
    let call = observation.call().filter(|_| hook == HookPoint::ToolCall);
    match &observation.what {
        Observed::Decision(_) => {
            marks.count(Metric::Decisions, "");
            return marks.all;
        }
        Observed::Directive(_) | Observed::Custom { .. }
            if observation.session.starts_with(OWN_SESSIONS) =>
        {
            return marks.all;
        }
        Observed::Approval(_) => marks.count(Metric::Answers, ""),
        _ => {}
    }
    // A session that was pruned opens again at a later position.
    if position == 1
        || record
            .judgement
            .notes
            .iter()
            .any(|note| matches!(note, Note::Policy { replaces: None, .. }))
    {
        marks.count(Metric::Sessions, "");
    }
    if verdict.request.is_some() {
        marks.count(Metric::Requests, "");
    }
    if call.is_some_and(|call| call.resumes) {
        marks.count(Metric::Resumed, "");
    } else {
        marks.count(Metric::Events, hook.name());
        if !verdict.findings.is_empty() {
            marks.count(Metric::Actions, Metric::of(verdict.decision).name());
        } else if matches!(hook, HookPoint::ToolCall | HookPoint::Stop) {
            marks.count(Metric::Actions, CLEAN);
        }
        call.filter(|call| call.undescribed).into_iter().for_each(|call| {
            marks.count(Metric::Undescribed, snaffle_event::text::start(&call.tool, 200))
        });
        let mut principles: Vec<_> =
            verdict.findings.iter().filter_map(|finding| finding.principle.as_deref()).collect();
        principles.sort_unstable();
        principles.dedup();
        principles.into_iter().for_each(|principle| marks.count(Metric::Breaches, principle));
    }
    for finding in observation.new_findings(verdict) {
        marks.count(Metric::of(finding.decision), &finding.rule);
        marks.count(Metric::Open, &finding.rule);
    }
    record.judgement.notes.iter().for_each(|note| mark_note(&mut marks, note));
    mark_text(&mut marks, record);
    marks.all
}

fn mark_note<'a>(marks: &mut Marks<'a>, note: &'a Note) {
    match note {
        Note::Woke { methodology } => marks.count(Metric::Woke, methodology),
        Note::Guided { methodology, .. } => marks.count(Metric::Guided, methodology),
        Note::Reminded { rule, .. } => marks.count(Metric::Reminded, rule),
        Note::GateUnmet { rule } => marks.count(Metric::Unmet, rule),
        Note::Joined { trace } => marks.count(Metric::Joined, trace),
        Note::Escalated { .. } => marks.count(Metric::Escalations, ""),
        Note::NewAgent => marks.count(Metric::AgentSessions, ""),
        Note::NewRole => marks.count(Metric::RoleSessions, ""),
        Note::IncidentOpened { trace, gates } => {
            marks.count(Metric::Opened, &trace.class);
            if *gates {
                marks.count(Metric::FailedChecks, "");
            }
            let phrase = (trace.class == UNCLASSIFIED).then(|| phrase_of(&trace.symptom)).flatten();
            phrase.into_iter().for_each(|phrase| marks.count(Metric::Unclassified, phrase));
        }
        // An outcome is filed with what it is the outcome of, so that the two agree under any filter.
        Note::IncidentClosed { class, opened, fixes } => {
            let (opened, took) = (subject(opened), (marks.own.time - opened.time).max(0));
            marks.add(opened, Metric::Closed, class, 1);
            marks.add(opened, Metric::Fixes, class, (*fixes).into());
            marks.add(opened, Metric::Closing, class, took);
        }
        Note::Outcome { rule, finding, was, fate } => {
            marks.add(subject(finding), Metric::of_fate(*was), rule, -1);
            marks.add(subject(finding), Metric::of_fate(*fate), rule, 1);
        }
        Note::Foretold { rule, finding } => marks.add(subject(finding), Metric::Foretold, rule, 1),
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
fn mark_text<'a>(marks: &mut Marks<'a>, record: &'a Record) {
    let verdict = &record.judgement.verdict;
    let Some(text) = verdict.for_agent() else { return };
    let findings =
        verdict.told().map(|finding| (&finding.rule, finding.to_string().chars().count()));
    let notes = record.judgement.notes.iter().filter_map(|note| match note {
        Note::Guided { methodology: id, characters } | Note::Reminded { rule: id, characters } => {
            Some((id, *characters))
        }
        _ => None,
    });
    let mut rest = text.chars().count();
    for (id, characters) in findings.chain(notes) {
        let share = characters.min(rest);
        rest -= share;
        marks.add(marks.own, Metric::Injected, id, share as i64);
    }
    marks.add(marks.own, Metric::Injected, "", rest as i64);
}
