//! A plan's parts, found in its lines.

use snaffle_event::named_enum;

use crate::commands::Wording;
use crate::lines::{Copies, Document, Line, LineKind, field};
use crate::section::{Section, names_phase, plain_heading};
use crate::status::WorkStatus;

named_enum! {
    /// The kinds of plan.
    #[derive(Default)]
    pub enum PlanFormat {
        /// It has a plan status and closure gates, and is closed by an audit.
        Age = "age",
        /// Planning-with-Files: phases, each with a status.
        Pwf = "planning-with-files",
        /// Only boxes.
        Checklist = "checklist",
        /// It has no status, phase or box.
        #[default]
        Unrecognised = "unrecognised",
    }
}

/// One plan file.
#[derive(Default)]
pub struct Plan {
    /// Its kind.
    pub format: PlanFormat,
    /// With `\n` or `\r\n` between its lines.
    pub(crate) text: String,
    pub(crate) lines: Vec<(Section, Line)>,
    pub(crate) unclosed: Option<usize>,
    /// The status of the whole.
    pub(crate) status: Option<Stated>,
    /// The one in its title, which counts if it states no other.
    titled: Option<Stated>,
    pub(crate) phases: Vec<PlanPhase>,
    pub(crate) items: Vec<Item>,
    /// While the last item is a gate that the lines still belong to: its depth.
    gate_depth: Option<usize>,
    /// What that gate says about its code.
    gate_wording: Wording,
    /// Whether one of its lines so far is the field `Plan Status`.
    has_plan_status: bool,
}

/// A status as it is written.
pub(crate) struct Stated {
    pub(crate) line: usize,
    pub(crate) text: String,
    pub(crate) status: Option<WorkStatus>,
}

pub(crate) struct PlanPhase {
    /// That of its heading, or 0 for a row in a table of phases.
    pub(crate) line: usize,
    pub(crate) title: String,
    pub(crate) stated: Option<Stated>,
    /// What it states, or else what its boxes show.
    pub(crate) status: Option<WorkStatus>,
}

impl PlanPhase {
    /// Whether it is complete by its own word, and not only by its boxes.
    pub(crate) fn is_stated_complete(&self) -> bool {
        self.stated.is_some() && self.status == Some(WorkStatus::Complete)
    }
}

/// A list item with a box.
pub(crate) struct Item {
    pub(crate) line: usize,
    pub(crate) text: String,
    pub(crate) status: WorkStatus,
    pub(crate) section: Section,
    pub(crate) phase: Option<usize>,
    /// For a gate: the commands that it names.
    pub(crate) commands: Vec<String>,
}

impl Stated {
    fn new(line: &Line, text: &str) -> Self {
        Self { line: line.number, text: text.to_owned(), status: WorkStatus::of(text) }
    }
}

/// A heading whose section has not ended yet.
#[derive(Clone, Copy, Default)]
struct OpenHeading {
    level: usize,
    section: Section,
    phase: Option<usize>,
}

impl Plan {
    /// Reads `text`. Any text can be read, and what is no plan gets [`PlanFormat::Unrecognised`].
    pub fn read(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") };
        let Document { lines, unclosed, .. } = Document::read(&text);
        let mut plan = Self { text, unclosed, ..Self::default() };
        let mut open: Vec<OpenHeading> = Vec::new();
        let mut label = None;
        let mut row: Option<Line> = None;
        let mut copies = Copies::default();
        for line in lines {
            plan.extend_gate(&line);
            if line.kind == LineKind::Fence {
                continue;
            }
            if let LineKind::Heading(level) = line.kind {
                let is_title = level == 1 && open.is_empty();
                open.retain(|within| within.level < level);
                open.push(plan.enter(&line, level, is_title, open.last().copied()));
                label = None;
            }
            let mut within = open.last().copied().unwrap_or_default();
            // A label's list ends at the next line of text.
            let goes_on = line.kind != LineKind::Text
                || within.section == Section::Closure
                || label == Some(Section::ExitCriteria);
            label = labelled(&line, within.section).or(if goes_on { label } else { None });
            within.section = label.unwrap_or(within.section);
            let first_cell = match (&row, line.kind) {
                (Some(row), LineKind::Cell) => field(copies.of(&row.text)),
                _ => None,
            };
            let line = as_field(first_cell.as_ref().map(|(_, name)| *name), &line, within.section)
                .unwrap_or(line);
            match line.kind {
                LineKind::Row => row = Some(line.clone()),
                LineKind::Cell => plan.take_cell(&line, first_cell, within),
                _ => plan.take(&line, within),
            }
            plan.has_plan_status =
                plan.has_plan_status || line.field().is_some_and(|(name, _)| name == "plan status");
            plan.lines.push((within.section, line));
        }
        plan.infer_statuses_and_format();
        plan
    }

    fn enter(
        &mut self,
        heading: &Line,
        level: usize,
        is_title: bool,
        above: Option<OpenHeading>,
    ) -> OpenHeading {
        let above = above.unwrap_or_default();
        let section = if is_title { Section::Preamble } else { above.section.below(&heading.text) };
        let mut phase = above.phase;
        let stated = || Some(Stated::new(heading, WorkStatus::in_heading(&heading.text)?.name()));
        if is_title && self.titled.is_none() {
            self.titled = stated();
        }
        if section == Section::Phase && phase.is_none() {
            phase = Some(self.phases.len());
            let title = heading.text.clone();
            let line = heading.number;
            self.phases.push(PlanPhase { line, title, stated: stated(), status: None });
        }
        OpenHeading { level, section, phase }
    }

    /// A gate's commands may stand on its next line, in a list below it, or in a block of code.
    fn extend_gate(&mut self, line: &Line) {
        self.gate_depth = self.gate_depth.filter(|own| match line.kind {
            LineKind::Item(depth) => depth > *own && WorkStatus::of_box(&line.text).is_none(),
            LineKind::Text => {
                self.lines.last().is_some_and(|(_, above)| above.number + 1 == line.number)
            }
            kind => kind == LineKind::Fence,
        });
        if self.gate_depth.is_some()
            && let Some(gate) = self.items.last_mut()
        {
            let wording = match line.kind {
                LineKind::Fence => Wording::BLOCK,
                _ => self.gate_wording.and(&line.text),
            };
            gate.commands.extend(wording.commands(&line.text, &line.code));
        }
    }

    fn take(&mut self, line: &Line, OpenHeading { section, phase, .. }: OpenHeading) {
        let is_item =
            matches!(line.kind, LineKind::Item(_)) || line.text.starts_with(['[', '☐', '☑']);
        if is_item && let Some((mut status, text)) = WorkStatus::of_box(&line.text) {
            if status.is_open()
                && WorkStatus::in_heading(text.split([':', '：']).next().unwrap_or_default())
                    == Some(WorkStatus::Dropped)
            {
                status = WorkStatus::Dropped;
            }
            self.gate_depth = (section == Section::Gates)
                .then_some(if let LineKind::Item(depth) = line.kind { depth } else { 0 });
            let mut commands = Vec::new();
            if section == Section::Gates {
                self.gate_wording = Wording::default().and(text);
                commands = self.gate_wording.commands(text, &line.code);
            }
            let text = text.to_owned();
            let line = line.number;
            return self.items.push(Item { line, text, status, section, phase, commands });
        }
        let is_top = matches!(section, Section::Preamble | Section::Status);
        // Several fields may share a line.
        let mut parts = line.text.split(['|', '·', '｜']).filter_map(field).skip(1);
        let shared = parts.find(|(name, _)| is_status(name) || name == "plan status");
        let field = shared.or_else(|| line.field());
        let above = self.lines.last().map(|(_, above)| above.kind);
        match (field.filter(|(_, value)| !value.is_empty() && !is_legend(value)), phase) {
            (Some((name, value)), _)
                if matches!(&*name, "plan status" | "计划状态")
                    && section.is_in_scope()
                    && !self.has_plan_status =>
            {
                self.status = Some(Stated::new(line, value));
            }
            (Some((name, value)), Some(phase)) if is_status(&name) && section.is_in_scope() => {
                if let Some(phase) = self.phases.get_mut(phase)
                    && phase.stated.as_ref().is_none_or(|stated| stated.line == phase.line)
                {
                    phase.stated = Some(Stated::new(line, value));
                }
            }
            (Some((name, value)), None) if is_top && is_status(&name) => {
                self.status.get_or_insert_with(|| Stated::new(line, value));
            }
            _ if section == Section::Status && matches!(above, Some(LineKind::Heading(_))) => {
                let stated = Stated::new(line, &line.text);
                // `✅ Phase 1` is about that phase.
                if stated.status.is_some() && !names_phase(&line.text) {
                    self.status.get_or_insert(stated);
                }
            }
            _ => {}
        }
    }

    /// A table of phases with a column of statuses. A phase's own section overrules it.
    fn take_cell(&mut self, cell: &Line, first_cell: Option<(String, &str)>, within: OpenHeading) {
        let Some(((name, value), (column, title))) = cell.field().zip(first_cell) else { return };
        let OpenHeading { section, phase, .. } = within;
        if value.starts_with('[')
            && let Some((status, "")) = WorkStatus::of_box(value)
        {
            let text = title.to_owned();
            let item = Item { line: cell.number, text, status, section, phase, commands: vec![] };
            return self.items.push(item);
        }
        let is_phase = names_phase(title) || matches!(&*column, "phase" | "workstream" | "阶段");
        if is_phase && is_status(&name) && phase.is_none() && section.is_in_scope() {
            let stated = Some(Stated::new(cell, value));
            self.phases.push(PlanPhase { line: 0, title: title.to_owned(), stated, status: None });
        }
    }

    fn infer_statuses_and_format(&mut self) {
        self.status = self.status.take().or(self.titled.take());
        let mut boxes = vec![(0, 0); self.phases.len()];
        for item in self.items.iter().filter(|item| item.section.is_in_scope()) {
            if let Some((open, all)) = item.phase.and_then(|phase| boxes.get_mut(phase)) {
                *open += usize::from(item.status.is_open());
                *all += 1;
            }
        }
        let has_sections = self.phases.iter().any(|phase| phase.line > 0 && phase.stated.is_some());
        let has_table = !has_sections && self.phases.iter().any(|phase| phase.line == 0);
        for (phase, (open, all)) in self.phases.iter_mut().zip(boxes) {
            let shown = (all > 0).then_some(match open {
                0 => WorkStatus::Complete,
                _ if open < all => WorkStatus::Active,
                _ => WorkStatus::Pending,
            });
            phase.status = match &phase.stated {
                _ if (phase.line == 0) != has_table => None,
                // A status that cannot be read is no claim.
                Some(stated) => stated.status.or(Some(WorkStatus::Active)),
                None => shown.or(has_sections.then_some(WorkStatus::Pending)),
            };
        }
        let is_of_phases =
            |heading: String| heading.starts_with("task plan") || heading == "phases";
        let has_gates = self.headings().any(|heading| heading.starts_with("closure gate"));
        self.format = if self.has_plan_status || (has_gates && self.status.is_some()) {
            PlanFormat::Age
        } else if has_sections || has_table || self.headings().any(is_of_phases) {
            PlanFormat::Pwf
        } else if self.items.is_empty() {
            PlanFormat::Unrecognised
        } else {
            PlanFormat::Checklist
        };
    }

    /// Whether its status says that it was given up or replaced.
    pub fn is_dropped(&self) -> bool {
        self.status.as_ref().is_some_and(|stated| stated.status == Some(WorkStatus::Dropped))
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The commands that its closure gates name, each once.
    pub fn commands(&self) -> Vec<String> {
        let commands = self.items.iter().flat_map(|gate| &gate.commands);
        snaffle_event::text::distinct(commands.map(String::as_str), usize::MAX)
    }

    /// In lower case, without numbers.
    pub(crate) fn headings(&self) -> impl Iterator<Item = String> {
        let headings =
            self.lines.iter().filter(|(_, line)| matches!(line.kind, LineKind::Heading(_)));
        headings.map(|(_, line)| plain_heading(&line.text))
    }

    /// The lines of the sections of one kind, without their headings.
    pub(crate) fn within(&self, wanted: Section) -> impl Iterator<Item = &Line> {
        let lines = self.lines.iter().filter(move |(section, _)| *section == wanted);
        lines.map(|(_, line)| line).filter(|line| !matches!(line.kind, LineKind::Heading(_)))
    }

    /// The items that the plan has taken on, and has not cancelled with their phase.
    pub(crate) fn work(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| {
            item.section.is_in_scope() && self.status_around(item) != Some(WorkStatus::Dropped)
        })
    }

    /// The status that the item's phase states.
    pub(crate) fn status_around(&self, item: &Item) -> Option<WorkStatus> {
        self.phases.get(item.phase?)?.stated.as_ref()?.status
    }

    pub(crate) fn open_phases(&self) -> impl Iterator<Item = &PlanPhase> {
        self.phases.iter().filter(|phase| phase.status.is_some_and(WorkStatus::is_open))
    }

    /// Whether it says that it is complete: by its own status, or else by those of all its parts.
    pub fn claims_complete(&self) -> bool {
        if let Some(status) = self.status.as_ref().and_then(|stated| stated.status) {
            return status == WorkStatus::Complete && self.format != PlanFormat::Unrecognised;
        }
        if self.phases.iter().any(PlanPhase::is_stated_complete) {
            return self.open_phases().next().is_none();
        }
        self.open_phases().next().is_none()
            && self.work().any(|item| item.status == WorkStatus::Complete)
            && !self.work().any(|item| item.status.is_open())
    }
}

/// A row of a table of names and values stands for a field.
fn as_field(name: Option<&str>, cell: &Line, section: Section) -> Option<Line> {
    if !matches!(section, Section::Preamble | Section::Status | Section::Closure) {
        return None;
    }
    let name = name?;
    let (column, value) = cell.field()?;
    let text = format!("{name}: {value}");
    (!is_status(&column)).then(|| Line { kind: LineKind::Text, text, ..cell.clone() })
}

/// Whether it lists the statuses, and states none.
fn is_legend(value: &str) -> bool {
    value.split(['/', '|']).filter(|part| WorkStatus::of(part.trim()).is_some()).count() > 2
}

fn is_status(name: &str) -> bool {
    let qualifier = name.strip_suffix(" status").unwrap_or_default();
    matches!(name, "status" | "状态" | "当前状态")
        || matches!(qualifier, "overall" | "current" | "phase" | "implementation")
}

/// A line such as `Exit Criteria:` starts a section as a heading would.
fn labelled(line: &Line, around: Section) -> Option<Section> {
    let (name, value) = if line.kind == LineKind::Text { line.field()? } else { return None };
    match (around, around.below(&name)) {
        (Section::Closure, Section::FollowUps) => Some(Section::FollowUps),
        (Section::Phase, Section::ExitCriteria) if value.is_empty() => Some(Section::ExitCriteria),
        (
            Section::Phase | Section::Preamble | Section::Other | Section::Goal,
            aside @ (Section::OutOfScope | Section::FollowUps),
        ) if value.is_empty() => Some(aside),
        (Section::Closure, _) if name.contains("evidence") => Some(around),
        _ => None,
    }
}
