//! What a heading says about the lines below it.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Section {
    /// Before the first heading below the title.
    #[default]
    Preamble,
    Status,
    Goal,
    Phase,
    /// What a phase must have reached.
    ExitCriteria,
    Gates,
    Decisions,
    Deferred,
    FollowUps,
    OutOfScope,
    Closure,
    /// What may be added to a closed plan.
    Note,
    Other,
}

/// The first whose words start the heading applies. `$` is its end.
const STARTS: [(Section, &str); 10] = [
    (Section::Note, "outdated note|supersession note|documentation follow"),
    (
        Section::Deferred,
        "deferred$|deferred but|deferred item|deferred work|deferred task|deferred to|deferred and|deferred or|deferred (|deferred（|deferred /|deferred &|deferrals|postponed|延期|推迟|暂缓",
    ),
    (
        Section::FollowUps,
        "non blocking follow|follow up|followup|future|backlog|nice to have|后续|遗留",
    ),
    (Section::OutOfScope, "non goal|out of scope|not in scope|非目标|不在范围|范围外"),
    (Section::ExitCriteria, "exit criteria|退出条件|退出标准"),
    (
        Section::Gates,
        "closure gate|closure checklist|validation checklist|verification checklist|acceptance|success criteria|definition of done|done when|gates|验收|完成标准|关闭门",
    ),
    (Section::Closure, "closure|收口|关闭"),
    (Section::Goal, "goal|objective|purpose|目标|目的"),
    (Section::Decisions, "decision|key decision|决策|决定|已做决策"),
    (
        Section::Status,
        "status|plan status|final status|overall status|current status|current phase|状态|当前状态|当前阶段",
    ),
];

/// In lower case, without its number and decoration.
pub(crate) fn plain_heading(heading: &str) -> String {
    let heading = heading
        .split_once('、')
        .filter(|(number, _)| number.len() <= 6)
        .map_or(heading, |(_, rest)| rest);
    heading.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase().replace('-', " ")
}

/// Whether `text` starts like `Phase 2`, `Workstream B` or `第二阶段`.
pub(crate) fn names_phase(text: &str) -> bool {
    const NUMERALS: &str = "零一二三四五六七八九十";
    let text = plain_heading(text);
    let is_number = |rest: &str| {
        let word =
            rest.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        word.starts_with(|c: char| c.is_numeric() || NUMERALS.contains(c))
            || (rest.starts_with(' ')
                && (word.len() == 1
                    || word.starts_with(['i', 'v']) && word.chars().all(|c| "ivx".contains(c))))
    };
    ["phase", "workstream", "stage", "step", "milestone", "slice", "task", "阶段", "步骤", "第"]
        .iter()
        .any(|word| {
            text.strip_prefix(word).is_some_and(is_number)
                && (*word != "第" || text.contains("阶段"))
        })
}

impl Section {
    /// The section that `heading` opens within `self`.
    pub(crate) fn below(self, heading: &str) -> Self {
        let text = plain_heading(heading) + "$";
        let named = STARTS
            .iter()
            .find(|(_, starts)| starts.split('|').any(|start| text.starts_with(start)));
        match (self, named.map(|(section, _)| *section)) {
            (Self::Deferred | Self::FollowUps | Self::OutOfScope | Self::Note, _) => self,
            _ if names_phase(heading) => Self::Phase,
            (Self::Phase, Some(Self::Gates)) => Self::ExitCriteria,
            (Self::Phase, Some(Self::Goal | Self::Status | Self::Closure)) => Self::Phase,
            (_, Some(section)) => section,
            (Self::Preamble | Self::Status | Self::Goal, None) => Self::Other,
            (_, None) => self,
        }
    }

    /// Whether what stands here is work that the plan has taken on.
    pub(crate) fn is_in_scope(self) -> bool {
        !matches!(self, Self::Deferred | Self::FollowUps | Self::OutOfScope | Self::Note)
    }
}
