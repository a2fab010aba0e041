//! Expands `$name` and `${...}`, and notes what arithmetic assigns.

use brush_parser::word::{
    Parameter, ParameterExpr as Expr, ParameterTestType, ParameterTransformOp, SpecialParameter,
    SubstringMatchKind,
};
use snaffle_data::Regex;

use super::branches::names;
use super::word::DEFAULT_IFS;
use super::{Shell, Word};

/// The longest value that patterns are matched against. Each of its parts is tried in turn.
const MAX_MATCHED_BYTES: usize = 256;

/// What an operator makes of a value, where that is known.
type Operator<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

/// What one piece of a word stands for.
pub(super) enum Expansion {
    /// Text that is never split.
    Whole(Word),
    /// One value, or those of a list.
    Items(Vec<Word>),
    /// A word that is still to be expanded, such as a default.
    Written(String),
}

impl Shell<'_> {
    pub(crate) fn variable(&self, name: &str) -> Option<Word> {
        self.items_of(name)?.into_iter().next()
    }

    /// A variable's items: none if it is known to be unset.
    pub(super) fn items_of(&self, name: &str) -> Option<Vec<Word>> {
        match self.state.variables.get(name) {
            Some(variable) => Some(variable.items.clone()),
            None => self.inherited(name).map(|value| vec![value]),
        }
    }

    /// What a variable holds until the command assigns it, where that is known.
    pub(super) fn inherited(&self, name: &str) -> Option<Word> {
        let workspace = self.analyzer.workspace;
        match name {
            "IFS" => Some(Word::known(DEFAULT_IFS)),
            "HOME" if self.state.remote => Some(Word::known("~")),
            "HOME" => Some(Word::known(&workspace.home)),
            "TMPDIR" => Some(Word::known(format!("{}/", workspace.temp))),
            "PWD" => self.state.cwd.clone().map(Word::known),
            _ => None,
        }
    }

    pub(super) fn parameter(&mut self, expression: &Expr, source: &str) -> Option<Expansion> {
        let written = |word: &Option<String>| Expansion::Written(word.clone().unwrap_or_default());
        match expression {
            Expr::Parameter { parameter, indirect } => {
                let items = self.look_up(parameter, *indirect)?;
                let name = name_of(parameter);
                if items.is_empty() && !is_list(parameter) {
                    // The command stops before it gets here, or has allowed for this.
                    if self.state.options.nounset || self.tested.contains(&name) {
                        return None;
                    }
                    return Some(Expansion::Items(vec![Word::default()]));
                }
                // A space in one of the user's own folders is taken to be quoted.
                if self.state.variables.get(&name).is_none()
                    && matches!(&*name, "HOME" | "PWD" | "TMPDIR")
                {
                    return items.into_iter().next().map(Expansion::Whole);
                }
                Some(Expansion::Items(items))
            }
            // The environment seldom sets a variable that has a default, but an unknown argument may be given.
            Expr::UseDefaultValues {
                parameter: Parameter::Positional(_), default_value, ..
            } if self.state.arguments.is_none() => {
                self.expand_text(default_value.as_deref().unwrap_or_default());
                None
            }
            Expr::UseDefaultValues { parameter, indirect, test_type, default_value }
            | Expr::AssignDefaultValues { parameter, indirect, test_type, default_value } => {
                let items = self.look_up(parameter, *indirect);
                if let Some(items) = items.filter(|items| is_set(items, test_type)) {
                    return Some(self.instead_of(default_value, items));
                } else if matches!(expression, Expr::UseDefaultValues { .. }) {
                    return Some(written(default_value));
                }
                let value = self.expand_one(default_value.as_deref().unwrap_or_default());
                self.state.variables.insert(&name_of(parameter), value.clone());
                Some(Expansion::Items(vec![value]))
            }
            Expr::IndicateErrorIfNullOrUnset { parameter, indirect, test_type, error_message } => {
                self.tested.insert(name_of(parameter));
                self.expand_text(error_message.as_deref().unwrap_or_default());
                let items = self.look_up(parameter, *indirect)?;
                is_set(&items, test_type).then_some(Expansion::Items(items))
            }
            Expr::UseAlternativeValue { parameter, indirect, test_type, alternative_value } => {
                // This shows only whether the variable is set, so it does not count as a use of its value.
                let noted = self.expanded.len();
                let items = self.look_up(parameter, *indirect);
                self.expanded.truncate(noted);
                match items.filter(|items| items.iter().all(Word::is_known)) {
                    Some(items) if is_set(&items, test_type) => Some(written(alternative_value)),
                    Some(_) => Some(self.instead_of(alternative_value, vec![Word::default()])),
                    None => {
                        self.expand_text(alternative_value.as_deref().unwrap_or_default());
                        None
                    }
                }
            }
            _ => {
                let noted = self.expanded.len();
                let items = self.transformed(expression, source);
                self.expanded.truncate(noted);
                items.map(Expansion::Items)
            }
        }
    }

    /// Gives `items`, and still looks for commands in the word that is passed over.
    fn instead_of(&mut self, unused: &Option<String>, items: Vec<Word>) -> Expansion {
        self.expand_text(unused.as_deref().unwrap_or_default());
        Expansion::Items(items)
    }

    /// `${x%pattern}` and the like.
    fn transformed(&mut self, expression: &Expr, source: &str) -> Option<Vec<Word>> {
        let (parameter, indirect, change): (_, _, Operator) = match expression {
            Expr::RemoveSmallestSuffixPattern { parameter, indirect, pattern }
            | Expr::RemoveLargestSuffixPattern { parameter, indirect, pattern }
            | Expr::RemoveSmallestPrefixPattern { parameter, indirect, pattern }
            | Expr::RemoveLargestPrefixPattern { parameter, indirect, pattern } => {
                let pattern = self.pattern(pattern.as_deref().unwrap_or_default());
                let change = move |text: &str| trim(expression, text, pattern.as_ref()?);
                (parameter, indirect, Box::new(change))
            }
            Expr::ReplaceSubstring { parameter, indirect, pattern, replacement, match_kind } => {
                let pattern = self.pattern(pattern);
                let new = self.expand_one(replacement.as_deref().unwrap_or_default());
                let change = move |text: &str| {
                    let pattern = pattern.as_ref()?;
                    new.is_known().then(|| replace(text, pattern, &new.text, match_kind))
                };
                (parameter, indirect, Box::new(change))
            }
            Expr::Substring { parameter, indirect, offset, length } => {
                let first = self.index(&offset.value);
                let count =
                    length.as_ref().map_or(Some(usize::MAX), |length| self.index(&length.value));
                let items = self.look_up(parameter, *indirect)?;
                if is_list(parameter) {
                    let is_arguments = matches!(parameter, Parameter::Special(_));
                    let first = first?.checked_sub(usize::from(is_arguments))?;
                    return Some(items.into_iter().skip(first).take(count?).collect());
                }
                let change =
                    move |text: &str| Some(text.chars().skip(first?).take(count?).collect());
                (parameter, indirect, Box::new(change))
            }
            Expr::UppercasePattern { parameter, indirect, pattern: None } => {
                (parameter, indirect, Box::new(|text| Some(text.to_uppercase())))
            }
            Expr::LowercasePattern { parameter, indirect, pattern: None } => {
                (parameter, indirect, Box::new(|text| Some(text.to_lowercase())))
            }
            Expr::Transform { parameter, indirect, op: ParameterTransformOp::PromptExpand } => {
                for item in
                    self.look_up(parameter, *indirect)?.iter().filter(|item| item.is_known())
                {
                    self.expand_again(&item.text);
                }
                return None;
            }
            // The rest give something unknown, and may hold a substitution.
            _ => {
                self.expand_text(source.get(2..source.len() - 1).unwrap_or_default());
                return None;
            }
        };
        let items = self.look_up(parameter, *indirect).filter(|items| !items.is_empty())?;
        let changed = |item: &Word| {
            // A pattern of file names stands for names that are not known.
            let is_plain = item.is_known() && !snaffle_event::path::has_wildcard(&item.text);
            let is_short = item.text.len() <= MAX_MATCHED_BYTES;
            if is_plain && is_short { change(&item.text).map(Word::known) } else { None }
        };
        self.steps +=
            items.iter().map(|item| item.text.len() / 64).sum::<usize>() + items.len() / 8;
        if self.is_exhausted() { None } else { items.iter().map(changed).collect() }
    }

    fn pattern(&mut self, written: &str) -> Option<ShellPattern> {
        let pattern = self.expand_one(written);
        // Quotes are gone by now, so a quoted wildcard could not be told from a bare one.
        let is_ambiguous =
            written.contains(['"', '\'', '\\']) && pattern.text.contains(['*', '?', '[']);
        let is_plain = !pattern.text.contains(['{', '(', '\\']) && !pattern.text.starts_with('!');
        (pattern.is_known() && is_plain && !is_ambiguous)
            .then(|| ShellPattern(ShellPattern::mask(&pattern.text)))
    }

    /// The values of a parameter: none if it is known to be unset.
    fn look_up(&mut self, parameter: &Parameter, indirect: bool) -> Option<Vec<Word>> {
        let nth = |items: &[Word], index: usize| {
            // An unknown word may have been any number of items.
            let is_placed = items.iter().take(index).all(Word::is_known) || index < items.len();
            is_placed.then(|| items.get(index).into_iter().cloned().collect::<Vec<_>>())
        };
        let items = match parameter {
            Parameter::Named(name) => {
                let items = self.items_of(name);
                if items.is_none() {
                    self.expanded.push(name.clone());
                }
                nth(&items?, 0)?
            }
            Parameter::NamedWithIndex { name, index } => {
                let index = self.index(index);
                nth(&self.items_of(name)?, index?).filter(|items| !items.is_empty())?
            }
            Parameter::NamedWithAllIndices { name, .. } => self.items_of(name)?,
            Parameter::Positional(number) => {
                nth(self.state.arguments.as_ref()?, (*number as usize).checked_sub(1)?)?
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => {
                self.state.arguments.clone()?
            }
            Parameter::Special(SpecialParameter::ShellName) => {
                vec![self.state.script_name.clone()?]
            }
            Parameter::Special(_) => return None,
        };
        if indirect {
            let name = items.first().filter(|name| name.is_known())?.text.clone();
            let varies = self.state.variables.get(&name).is_some_and(|it| !it.others.is_empty());
            return if varies { None } else { self.look_up(&Parameter::Named(name), false) };
        }
        match parameter {
            Parameter::NamedWithAllIndices { concatenate: true, .. }
            | Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate: true }) =>
            {
                let separator: String = self.separators().chars().take(1).collect();
                Some(vec![Word::join(&items, &separator)])
            }
            _ => Some(items),
        }
    }

    /// The value of a subscript or an offset, if it is a plain number.
    pub(super) fn index(&mut self, written: &str) -> Option<usize> {
        let number = written.trim().parse().ok();
        if number.is_none() {
            self.arithmetic(written);
        }
        number
    }

    /// Follows the substitutions in a sum. What it assigns is unknown afterwards.
    pub(super) fn arithmetic(&mut self, written: &str) {
        static ASSIGNED: Regex = Regex::literal(
            r"(?:\+\+|--)\s*([A-Za-z_]\w*)|([A-Za-z_]\w*)\s*(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?:[^=]|$))",
        );
        let sum = self.expand_text(written).text;
        // A variable's value is a sum too, and a subscript in it is expanded.
        let values: Vec<_> = names(&sum).filter_map(|name| self.variable(name)).collect();
        for value in values.iter().filter(|value| value.is_known() && value.text.contains('[')) {
            self.expand_again(&value.text);
        }
        if sum.contains('=') || sum.contains("++") || sum.contains("--") {
            for found in ASSIGNED.captures_iter(&sum) {
                if let Some(name) = found.get(1).or(found.get(2)) {
                    self.state.variables.forget(name.as_str());
                }
            }
        }
    }

    /// Expands a value, which may name the variable that holds it.
    fn expand_again(&mut self, value: &str) {
        self.nested(|shell| shell.expand_text(value));
    }
}

/// A shell pattern, in which `*` matches `/` too.
struct ShellPattern(String);

impl ShellPattern {
    fn mask(text: &str) -> String {
        text.replace('/', "\u{1}")
    }

    fn matches(&self, text: &str) -> bool {
        fast_glob::glob_match(&self.0, Self::mask(text))
    }
}

fn boundaries(text: &str) -> impl DoubleEndedIterator<Item = usize> {
    (0..=text.len()).filter(|&at| text.is_char_boundary(at))
}

/// `text` without the prefix or suffix that `expression` removes.
fn trim(expression: &Expr, text: &str, pattern: &ShellPattern) -> Option<String> {
    let mut heads =
        boundaries(text).filter(|&at| pattern.matches(&text[at..])).map(|at| &text[..at]);
    let mut tails =
        boundaries(text).filter(|&at| pattern.matches(&text[..at])).map(|at| &text[at..]);
    let rest = match expression {
        Expr::RemoveSmallestSuffixPattern { .. } => heads.next_back(),
        Expr::RemoveLargestSuffixPattern { .. } => heads.next(),
        Expr::RemoveSmallestPrefixPattern { .. } => tails.next(),
        Expr::RemoveLargestPrefixPattern { .. } => tails.next_back(),
        _ => return None,
    };
    Some(rest.unwrap_or(text).to_owned())
}

fn replace(text: &str, pattern: &ShellPattern, new: &str, kind: &SubstringMatchKind) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for start in boundaries(text) {
        let is_match = |&end: &usize| match kind {
            _ if start < copied || end < start => false,
            SubstringMatchKind::Prefix => start == 0 && pattern.matches(&text[..end]),
            SubstringMatchKind::Suffix => end == text.len() && pattern.matches(&text[start..]),
            _ => end > start && pattern.matches(&text[start..end]),
        };
        let Some(end) = boundaries(text).rfind(is_match) else { continue };
        result.extend([&text[copied..start], new]);
        copied = end;
        if !matches!(kind, SubstringMatchKind::Anywhere) {
            break;
        }
    }
    result + &text[copied..]
}

fn is_set(items: &[Word], test: &ParameterTestType) -> bool {
    match test {
        ParameterTestType::Unset => !items.is_empty(),
        ParameterTestType::UnsetOrNull => items.iter().any(|item| !item.is_empty()),
    }
}

fn is_list(parameter: &Parameter) -> bool {
    matches!(
        parameter,
        Parameter::NamedWithAllIndices { .. }
            | Parameter::Special(SpecialParameter::AllPositionalParameters { .. })
    )
}

fn name_of(parameter: &Parameter) -> String {
    match parameter {
        Parameter::Named(name)
        | Parameter::NamedWithIndex { name, .. }
        | Parameter::NamedWithAllIndices { name, .. } => name.clone(),
        Parameter::Positional(number) => number.to_string(),
        Parameter::Special(_) => String::new(),
    }
}
