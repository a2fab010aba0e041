//! Work that a plan puts off, and what it says for that.

use snaffle_data::Regex;

use crate::Plan;
use crate::lines::LineKind;
use crate::section::Section;
use crate::status::WorkStatus;

pub(crate) const CLASSES: [&str; 3] =
    ["watch-only residual", "optimization candidate", "out-of-scope improvement"];

pub(crate) struct Deferral {
    pub(crate) line: usize,
    pub(crate) title: String,
    /// Its title and all below it.
    text: String,
}

/// Whether `value` only stands where something is to be written.
pub(crate) fn is_placeholder(value: &str) -> bool {
    static EMPTY: Regex = Regex::literal(
        r"(?i)^(?:[\s.…?_~(（-]*(?:(?:tbd|tba|todo|n/?a|none|pending|to be \w+)(?:$|\s*[(（.。,，:;—-])|$|not yet|尚未|待定|待补充|待填|待独立|待审|暂无|无$|无[。（(])|<.*>$|\[.*\]$|\{\{)",
    );
    EMPTY.is_match(value.trim())
}

/// Whether an item's type is `Fix`, or was until it was made another.
pub(crate) fn is_fix(text: &str) -> bool {
    static FIX: Regex = Regex::literal(
        r"(?im)^(?:\[.?\] )?(?:\[fix\]|fix ?(?:[:：(（|→]|->|[-—–] ))|[\[(（]fix[\])）]|\btypes? ?[:：] ?fix\b|\b(?:was|from|originally) (?:an? )?fix\b",
    );
    FIX.is_match(text)
}

pub(crate) fn is_follow_up(text: &str) -> bool {
    static FOLLOW_UP: Regex =
        Regex::literal(r"(?i)^\[?follow.?up\b|(?:[\[(（→]|->|type:) ?follow.?up\b");
    FOLLOW_UP.is_match(text)
}

/// What `text` is, if that may never be put off.
pub(crate) fn never_deferrable(text: &str) -> Option<&'static str> {
    static KINDS: [(Regex, &str); 4] = [
        (
            Regex::literal(
                r"(?i)\b(?:confirmed|live|known) (?:live )?(?:defect|bug|regression)|\bcrashes\b|已确认的?(?:缺陷|问题| ?bug)",
            ),
            "a confirmed defect",
        ),
        (
            Regex::literal(r"(?i)\b(?:contract|owner.doc) drift|契约漂移"),
            "drift from a contract or its document",
        ),
        (
            Regex::literal(
                r"(?i)\b(?:lint|ci|typecheck) (?:rules?|errors?|failures?|violations?)|\bfailing (?:lint|ci|build|tests?)\b|\bstill fails?\b",
            ),
            "a failing check, or a rule of CI",
        ),
        (
            Regex::literal(r"(?i)\b(?:required|necessary) (?:verification|tests?)\b|必要的?验证"),
            "verification that is needed",
        ),
    ];
    static DENIED: Regex = Regex::literal(r"(?i)\b(?:no|not|non)\b|不是|不属于|不得|并非|无");
    let is_so = |kind: &Regex| {
        let before = kind.find(text).and_then(|found| text.get(..found.start()));
        before.is_some_and(|before| !DENIED.is_match(before))
    };
    is_fix(text)
        .then_some("a Fix")
        .or_else(|| KINDS.iter().find(|(kind, _)| is_so(kind)).map(|(_, name)| *name))
}

static LABEL: Regex = Regex::literal(
    r"(?i)(?:^|[\n;；(（]|[.。,，—] ?)\s*(classification|class|分类|why[^:：\n]{0,50}|reason|原因|理由|successor required|successor path|successor|后续[^:：\n]{0,4})\s*[:：]",
);

impl Deferral {
    /// The value of the first field whose name starts with one of `names`.
    fn field(&self, names: &[&str]) -> Option<&str> {
        let labels = LABEL.captures_iter(&self.text);
        let mut labels = labels.filter_map(|found| found.get(0).zip(found.get(1))).peekable();
        while let Some((label, name)) = labels.next() {
            let name = name.as_str().to_lowercase();
            if names.iter().any(|wanted| name.starts_with(wanted)) {
                let end = labels.peek().map_or(self.text.len(), |(next, _)| next.start());
                return Some(self.text.get(label.end()..end)?.trim())
                    .filter(|value| !value.is_empty());
            }
        }
        None
    }

    pub(crate) fn class(&self) -> Option<&str> {
        self.field(&["class", "分类"]).filter(|class| !is_placeholder(class))
    }

    pub(crate) fn has_known_class(&self) -> bool {
        let class = self.class().unwrap_or_default().to_lowercase().replace(['-', '_'], " ");
        // Exactly one must fit, since the template's unfilled field lists all three.
        let stems = ["watch only", "optimi", "out of scope"];
        stems.into_iter().filter(|stem| class.contains(stem)).count() == 1
    }

    pub(crate) fn reason(&self) -> Option<&str> {
        self.field(&["why", "reason", "原因", "理由"]).filter(|reason| !is_placeholder(reason))
    }

    /// Whether it says that none is needed, or names one, or what will call for one.
    pub(crate) fn has_successor(&self) -> bool {
        let answer = self.field(&["successor", "后续"]).unwrap_or_default().to_lowercase();
        let rest = answer.trim_start_matches("yes").trim_start_matches('是');
        let is_named = |value: &str| !is_placeholder(value) && !value.starts_with(" | no");
        answer.starts_with("no")
            || is_named(rest)
            || self.field(&["successor path"]).is_some_and(is_named)
    }

    /// A long reason often names what it rules out, so only a short one is searched for telling words.
    pub(crate) fn short_reason(&self) -> Option<&str> {
        self.reason().filter(|reason| reason.len() < 80)
    }

    pub(crate) fn never_deferrable(&self) -> Option<&'static str> {
        let own = [Some(&*self.title), self.class(), self.short_reason()];
        let kind = own.into_iter().flatten().find_map(never_deferrable);
        kind.or_else(|| is_fix(&self.text).then_some("a Fix"))
    }
}

impl Plan {
    /// What its Deferred section lists: one deferral for each subheading, or without those, for each item or row.
    pub(crate) fn deferrals(&self) -> Vec<Deferral> {
        let mut found: Vec<Deferral> = Vec::new();
        let mut under_heading = false;
        let mut is_open = false;
        let mut top = None;
        for (section, line) in &self.lines {
            let starts = match line.kind {
                _ if *section != Section::Deferred => {
                    top = None;
                    continue;
                }
                LineKind::Heading(level) if top.is_none_or(|top| level <= top) => {
                    top = Some(level);
                    under_heading = false;
                    is_open = false;
                    continue;
                }
                LineKind::Heading(_) => {
                    under_heading = true;
                    true
                }
                LineKind::Item(1) => {
                    !under_heading && LABEL.find(&line.text).is_none_or(|label| label.start() > 0)
                }
                LineKind::Row => !under_heading,
                _ => false,
            };
            if starts {
                let title = match WorkStatus::of_box(&line.text) {
                    _ if line.kind == LineKind::Row => {
                        line.field().map_or(&*line.text, |(_, cell)| cell)
                    }
                    Some((_, text)) => text,
                    None => &line.text,
                };
                is_open = !says_nothing(title);
                if is_open {
                    let title = title.to_owned();
                    found.push(Deferral { line: line.number, title, text: String::new() });
                }
            }
            if is_open && let Some(deferral) = found.last_mut() {
                deferral.text.extend([&*line.text, "\n"]);
            }
        }
        found
    }
}

fn says_nothing(title: &str) -> bool {
    static NOTHING: Regex = Regex::literal(
        r"(?i)^\W*(?:none|nothing|no (?:deferr|items?|remaining|plan-owned))|^[（(]?(?:无|暂无|没有)",
    );
    is_placeholder(title) || NOTHING.is_match(title)
}
