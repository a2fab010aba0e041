//! Finds the commands that a gate asks to be run.

use snaffle_data::Regex;

/// What a gate's words say about the code that it quotes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Wording {
    /// It is to be run.
    to_run: bool,
    /// It is to fail or to find nothing, so a pass would not meet the gate.
    to_fail: bool,
}

impl Wording {
    /// A block of code under a gate is always to be run.
    pub(crate) const BLOCK: Self = Self { to_run: true, to_fail: false };

    /// This wording, and that of `text` as well.
    pub(crate) fn and(self, text: &str) -> Self {
        static TO_RUN: Regex = Regex::literal(
            r"(?i)\b(?:pass(?:es|ed)?|runs?|green|succeeds?|exits?|clean)\b|通过|全绿|运行",
        );
        static TO_FAIL: Regex = Regex::literal(
            r"(?i)\b(?:nothing|no (?:output|match|hit|result)\w*|empty|fails|non-?zero)\b|为空|无结果|无匹配|无输出|零命中",
        );
        Self {
            to_run: self.to_run || TO_RUN.is_match(text),
            to_fail: self.to_fail || TO_FAIL.is_match(text),
        }
    }

    /// Those of the code `spans` in `text` that are commands, and not names of files or types.
    pub(crate) fn commands(self, text: &str, spans: &[String]) -> Vec<String> {
        static COMMAND: Regex = Regex::literal(
            r"^(?:(?:[A-Z_]+=\S+ )*[a-z][\w.+-]* [^=(:]|\./\S+$|\./\S+ |(?:make|just|pytest|tox|nox|tsc|mypy|rake|ctest|rspec|phpunit)$)",
        );
        static KEYWORD: Regex = Regex::literal(
            r"^(?:class|def|fn|func|function|let|var|const|import|export|type|interface|struct|enum|pub|async|use|new) ",
        );
        let opens_with_code = spans.first().is_some_and(|first| text.starts_with(first));
        let is_to_run = (opens_with_code || self.to_run) && !self.to_fail;
        let is_whole = |span: &str| {
            !(span.contains('…')
                || span.contains(" ...")
                || (span.contains('<') && span.contains('>')))
        };
        let is_command =
            |span: &str| COMMAND.is_match(span) && !KEYWORD.is_match(span) && is_whole(span);
        spans.iter().filter(|span| is_to_run && is_command(span)).cloned().collect()
    }
}
