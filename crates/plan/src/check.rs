//! What is wrong with a plan, and what would make it better.

use serde::{Deserialize, Serialize};
use snaffle_data::Regex;
use snaffle_event::named_enum;
use snaffle_event::text::one_line;

use crate::deferral::{CLASSES, is_follow_up, is_placeholder, never_deferrable};
use crate::lines::LineKind;
use crate::plan::Item;
use crate::section::Section;
use crate::status::WorkStatus;
use crate::{Plan, PlanFormat};

const MAX_QUOTED_BYTES: usize = 100;
const AGE_STATUSES: &str = "proposed|planned|in progress|partially completed|draft|active|completed|superseded|replaced|deferred|cancelled";

named_enum! {
    /// The kinds of remark on a plan.
    pub enum RemarkKind {
        /// The file is no plan.
        Unrecognised = "unrecognised",
        /// A fence or a comment hides the rest of the file.
        Unclosed = "unclosed",
        /// A status is missing or unknown.
        Status = "status",
        /// Completion is claimed over an open item.
        OpenItem = "open-item",
        /// Completion is claimed over an open phase.
        OpenPhase = "open-phase",
        /// There are no closure gates.
        NoGates = "no-gates",
        /// No audit is recorded.
        NoEvidence = "no-evidence",
        /// A deferral lacks its class, reason or successor.
        Deferral = "deferral",
        /// Something is put off that may not be.
        NotDeferrable = "not-deferrable",
        /// A vague word stands in place of a decision.
        Vague = "vague",
        /// A closed plan was changed.
        ClosedPlanEdited = "closed-plan-edited",
        /// The goal or a gate is not as it was attested.
        Attestation = "attestation",
        /// A part that good plans have is missing.
        Missing = "missing",
    }
}

/// One thing to say about a plan.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// The line, from 1.
    pub line: usize,
    /// Its kind.
    pub kind: RemarkKind,
    /// What is the matter.
    pub message: String,
}

impl Remark {
    pub(crate) fn new(line: usize, kind: RemarkKind, message: impl Into<String>) -> Self {
        Self { line, kind, message: message.into() }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

/// The result of [`Plan::check`].
#[derive(Debug, Clone, Default, Serialize)]
pub struct PlanReport {
    /// The plan's kind.
    pub format: PlanFormat,
    /// Whether it says that it is complete.
    pub claims_complete: bool,
    /// Its items that are done.
    pub done: usize,
    /// Those that are not.
    pub open: usize,
    /// What makes the claim false, or the plan invalid in its own format.
    pub problems: Vec<Remark>,
    /// What would make it better.
    pub advice: Vec<Remark>,
}

pub(crate) fn quoted(text: &str) -> String {
    one_line(text, MAX_QUOTED_BYTES)
}

struct Checker<'a> {
    plan: &'a Plan,
    is_age: bool,
    /// The plan says that it is complete.
    claims: bool,
    report: PlanReport,
}

impl Plan {
    /// Checks the plan by itself.
    pub fn check(&self) -> PlanReport {
        let open = self.work().filter(|item| item.status.is_open()).count();
        let done = self.work().filter(|item| item.status == WorkStatus::Complete).count();
        let format = self.format;
        let claims_complete = self.claims_complete();
        let report = PlanReport { format, claims_complete, done, open, ..PlanReport::default() };
        let is_age = format == PlanFormat::Age;
        let mut checker = Checker { plan: self, is_age, claims: claims_complete, report };
        if let Some(line) = self.unclosed {
            let message =
                "this fence or comment is never closed, so the rest of the file is hidden";
            checker.say(true, line, RemarkKind::Unclosed, message);
        }
        if self.format == PlanFormat::Unrecognised {
            checker.say(true, 1, RemarkKind::Unrecognised, "this is not recognised as a plan: it has no plan status, no phase with a status, and no box");
        } else {
            checker.statuses();
            checker.completion();
            checker.closure();
            checker.deferrals();
            checker.vagueness();
            checker.parts();
        }
        let mut report = checker.report;
        report.problems.sort_by_key(|remark| remark.line);
        report.advice.sort_by_key(|remark| remark.line);
        report
    }

    /// The value of the first field of the closure whose name has one of `words`, with the lines that go on from it.
    pub(crate) fn closure_field(&self, words: &[&str]) -> Option<(usize, String)> {
        let mut lines =
            self.within(Section::Closure).filter(|line| line.kind != LineKind::Row).peekable();
        while let Some(line) = lines.next() {
            let Some((name, value)) = line.field() else { continue };
            // `Closure Audit Evidence:` by itself only introduces the two fields.
            let is_label = value.is_empty()
                && lines.peek().and_then(|next| next.field()).is_some_and(|(next, _)| {
                    next.contains("agent") || REVIEWER.iter().any(|word| next.contains(word))
                });
            if words.iter().any(|word| name.contains(word)) && !is_label {
                let is_below = |next: &&crate::lines::Line| match (line.kind, next.kind) {
                    (LineKind::Item(own), LineKind::Item(depth)) => depth > own,
                    _ => next.field().is_none_or(|(name, _)| {
                        !REVIEWER.iter().chain(&EVIDENCE).any(|word| name.contains(word))
                    }),
                };
                let below = lines.next_if(|next| value.is_empty() && is_below(next));
                return Some((line.number, below.map_or(value, |next| &next.text).to_owned()));
            }
        }
        None
    }
}

pub(crate) const REVIEWER: [&str; 7] =
    ["reviewer", "auditor", "audited by", "审计者", "审计人", "审阅", "审核"];
pub(crate) const EVIDENCE: [&str; 2] = ["evidence", "证据"];

impl Checker<'_> {
    /// Adds a remark: to the problems, or else to the advice.
    fn say(&mut self, is_problem: bool, line: usize, kind: RemarkKind, message: impl Into<String>) {
        let list = if is_problem { &mut self.report.problems } else { &mut self.report.advice };
        list.push(Remark::new(line, kind, message));
    }

    fn claim_line(&self) -> usize {
        self.plan.status.as_ref().map_or(1, |stated| stated.line)
    }

    fn statuses(&mut self) {
        let plan = self.plan;
        if self.is_age
            && let Some(stated) = &plan.status
        {
            let text = stated.text.to_lowercase();
            if !AGE_STATUSES.split('|').any(|known| text.contains(known)) || stated.status.is_none()
            {
                let known = AGE_STATUSES.replace('|', ", ");
                let message = format!("`{}` is not one of {known}", quoted(&stated.text));
                self.say(stated.status.is_none(), stated.line, RemarkKind::Status, message);
            }
        }
        let stated = plan.phases.iter().filter_map(|phase| phase.stated.as_ref());
        for stated in stated.filter(|stated| stated.status.is_none()) {
            let status = quoted(&stated.text);
            let message = format!("the status `{status}` is unknown, so the phase counts as open");
            self.say(false, stated.line, RemarkKind::Status, message);
        }
    }

    fn completion(&mut self) {
        let Self { plan, claims, .. } = *self;
        for item in plan.work().filter(|item| item.status.is_open()) {
            let whole = match plan.status_around(item) {
                _ if claims => "the plan",
                Some(WorkStatus::Complete) => "its phase",
                _ => continue,
            };
            let text = quoted(&item.text);
            let message = format!("{whole} is called complete, and this is open: {text}");
            self.say(true, item.line, RemarkKind::OpenItem, message);
        }
        for phase in plan.open_phases() {
            if claims && let Some((stated, status)) = phase.stated.as_ref().zip(phase.status) {
                let state = format!("{}: {}", status.name(), quoted(&phase.title));
                let message = format!("the plan is called complete, and this is {state}");
                self.say(true, stated.line, RemarkKind::OpenPhase, message);
            }
        }
    }

    fn closure(&mut self) {
        let Self { plan, claims, .. } = *self;
        if !self.is_age {
            return;
        }
        if !plan.items.iter().any(|item| item.section == Section::Gates) {
            let message = "the plan has no Closure Gates with boxes";
            self.say(claims, self.claim_line(), RemarkKind::NoGates, message);
        }
        for (words, what) in [
            (REVIEWER.as_slice(), "who audited it (`Reviewer / Agent:`)"),
            (EVIDENCE.as_slice(), "what shows that the audit passed (`Evidence:`)"),
        ] {
            let (line, value) = plan.closure_field(words).unwrap_or((self.claim_line(), "".into()));
            if claims && (is_placeholder(&value) || is_failure(&value)) {
                let message =
                    format!("the plan is called complete, and its Closure does not say {what}");
                self.say(true, line, RemarkKind::NoEvidence, message);
            }
        }
    }

    fn deferrals(&mut self) {
        let Self { plan, is_age, claims, .. } = *self;
        for deferral in plan.deferrals() {
            let title = quoted(&deferral.title);
            let mut say = |is_problem, kind, message: String| {
                self.say(is_problem, deferral.line, kind, format!("{message}: {title}"));
            };
            let parts = [
                ("a class", deferral.class().is_some()),
                ("a reason", deferral.reason().is_some()),
                ("a successor", deferral.has_successor()),
            ];
            let missing: Vec<_> =
                parts.iter().filter(|(_, is_there)| !is_there).map(|(part, _)| *part).collect();
            if !missing.is_empty() {
                let message = format!("this is deferred without {}", missing.join(", "));
                say(is_age, RemarkKind::Deferral, message);
            }
            if let Some(kind) = deferral.never_deferrable() {
                let message = format!("this is {kind}, which may not be deferred");
                say(is_age, RemarkKind::NotDeferrable, message);
            } else if deferral.class().is_some() && !deferral.has_known_class() && is_age {
                let message = format!("the class of this is not one of {}", CLASSES.join(", "));
                say(claims, RemarkKind::Deferral, message);
            }
            if let Some(word) = deferral.short_reason().and_then(vague_word) {
                say(is_age, RemarkKind::Vague, format!("`{word}` is no reason to defer this"));
            }
        }
        let listed =
            plan.within(Section::FollowUps).filter(|line| matches!(line.kind, LineKind::Item(_)));
        let is_put_off = |item: &&Item| {
            let is_cancelled = plan.status_around(item) == Some(WorkStatus::Dropped)
                && item.status.is_open()
                && claims;
            item.section.is_in_scope() && (is_follow_up(&item.text) || is_cancelled)
        };
        let retyped = plan.items.iter().filter(is_put_off).map(|item| (item.line, &item.text));
        for (line, text) in listed.map(|line| (line.number, &line.text)).chain(retyped) {
            if let Some(kind) = never_deferrable(text) {
                let message = format!("this is {kind}, which may not be put off: {}", quoted(text));
                self.say(is_age, line, RemarkKind::NotDeferrable, message);
            }
        }
    }

    fn vagueness(&mut self) {
        let plan = self.plan;
        let items = plan.work().map(|item| (item.line, &item.text, item.status));
        let phases =
            plan.phases.iter().filter_map(|it| Some((it.line.max(1), &it.title, it.status?)));
        for (line, text, status) in items.chain(phases) {
            if let Some(word) = vague_word(text) {
                let text = quoted(text);
                let message =
                    format!("`{word}` decides nothing; take this on, or defer it: {text}");
                self.say(self.is_age && status.is_open(), line, RemarkKind::Vague, message);
            }
        }
    }

    fn parts(&mut self) {
        let lines: Vec<_> = self.plan.lines.iter().map(|(_, line)| &*line.text).collect();
        let text = lines.join("\n").to_lowercase();
        for (words, part) in [
            (
                "baseline|current state|currently|today|background|现状|基线|背景",
                "a baseline: how things stand today",
            ),
            ("test|verif|validat|测试|验证", "a test strategy: how it is shown to work"),
            (
                "failure|risk|rollback|error handling|edge case|失败|风险|回滚|异常",
                "failure paths: what can go wrong",
            ),
            (
                "doc|readme|changelog|文档",
                "a decision on the documents: which change, or that none does",
            ),
        ] {
            if !words.split('|').any(|word| text.contains(word)) {
                self.say(false, 1, RemarkKind::Missing, format!("the plan lacks {part}"));
            }
        }
    }
}

/// Whether evidence says that the audit failed, or never took place.
fn is_failure(evidence: &str) -> bool {
    static FAILED: Regex = Regex::literal(
        r"(?i)(?:^|(?:verdict|result|audit)\W{1,3})(?:fail(?:ed)?|rejected)\b|audit (?:has|was|is) not|审计未通过",
    );
    static PASSED: Regex = Regex::literal(
        r"(?i)\b(?:pass(?:ed|es)?|approved|confirmed|fixed|remediated)\b|已通过|复审通过",
    );
    let afterwards = FAILED.find(evidence).and_then(|failed| evidence.get(failed.end()..));
    afterwards.is_some_and(|afterwards| !PASSED.is_match(afterwards))
}

/// An optional parameter is not an optional task, so some words count only where they stand alone or first.
fn vague_word(text: &str) -> Option<&str> {
    static VAGUE: Regex = Regex::literal(
        r"(?i)\b(if time (?:permits|allows)|time permitting|nice[ -]to[ -]have|as needed|maybe)\b|(?:^|[\]:：] ?|[-—–] )(consider|optionally)\b|(?:^|[(（\[,，]|[-—–] |\bis )(optional|可选) ?(?:$|[)）\]:：,.;]|[-—–])|(如有时间|时间允许|视情况|酌情)",
    );
    let lower = text.to_lowercase();
    let hints = ["time", "nice", "needed", "maybe", "consider", "optional", "可选", "时间", "情"];
    if !hints.iter().any(|word| lower.contains(word)) {
        return None;
    }
    VAGUE.captures(text)?.iter().skip(1).flatten().next().map(|word| word.as_str())
}
