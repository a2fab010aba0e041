//! Finds the mistakes in a script that would otherwise show only when it runs, or never.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rhai::{ASTNode, Expr, FnCallExpr, LexError, ParseErrorType, Position, Stmt};
use snaffle_data::did_you_mean;
use snaffle_event::{
    CheckKind, EditNature, EditShape, EffectKind, FileKind, HookPoint, Origin, Output, Place,
    WriteMode,
};
use snaffle_policy::{Profile, ScriptError, milliseconds};

use super::host::{EVENT_FIELDS, RHAI, SESSION_FIELDS, compile, located};
use crate::incidents::INCIDENT_FIELDS;
use crate::record::Status;
use crate::script::{self, EFFECT_FIELDS, names, no_such_field};

/// Functions that Rhai evaluates itself.
const KEYWORDS: [&str; 9] =
    ["print", "debug", "type_of", "Fn", "call", "curry", "is_shared", "is_def_var", "is_def_fn"];

/// The fields of `event` that only some events have.
const ONLY_AT: [(&[&str], &[HookPoint]); 7] = [
    (&["output", "output_size", "status", "exit_code", "secrets"], &[HookPoint::ToolResult]),
    (
        &["tool", "input", "command", "effects", "key", "verified_by"],
        &[HookPoint::ToolCall, HookPoint::ToolResult],
    ),
    (&["diagnosis"], &[HookPoint::Diagnosis, HookPoint::ToolCall]),
    (&["by_person"], &[HookPoint::Prompt]),
    (&["tokens"], &[HookPoint::ModelCall]),
    (&["payload"], &[HookPoint::Custom]),
    (&["name"], &[HookPoint::Custom, HookPoint::PhaseStart, HookPoint::PhaseEnd]),
];

/// Each function's name, with how many arguments it takes, counting what it is called on.
static FUNCTIONS: LazyLock<BTreeSet<(String, usize)>> = LazyLock::new(|| {
    let describe = |function: rhai::FuncInfo| {
        Some((function.metadata.name.to_string(), function.metadata.num_params))
    };
    let of_policy = crate::script::file_kinds::FUNCTIONS.map(|(name, _)| (name.to_owned(), 1));
    RHAI.collect_fn_metadata(None, describe, true).into_iter().chain(of_policy).collect()
});

type Checked = Result<(), (String, Position)>;

/// Checks a script that runs at `hooks`, or with none given, at any.
pub(crate) fn check(source: &str, hooks: &[HookPoint]) -> Result<(), ScriptError> {
    let ast = compile(source)?;
    let mut own: Vec<_> = ast.iter_functions().map(|function| function.name.to_owned()).collect();
    let mut variables = Vec::new();
    ast.walk(&mut |path| {
        if let Some(ASTNode::Stmt(Stmt::Var(variable, ..))) = path.last() {
            variables.push((variable.0.name.to_string(), object_of(&variable.1)));
        }
        true
    });
    own.extend(KEYWORDS.map(str::to_owned));
    let checker = Checker { hooks, own, variables };
    let mut result = Ok(());
    ast.walk(&mut |path| {
        result = match path.last() {
            Some(ASTNode::Stmt(Stmt::FnCall(call, at)) | ASTNode::Expr(Expr::FnCall(call, at))) => {
                checker.call(call, 0, *at)
            }
            Some(ASTNode::Stmt(Stmt::Assignment(assignment))) => {
                match links(&assignment.1.lhs).first() {
                    Some((name @ ("event" | "effect" | "session"), at)) => {
                        Err((format!("`{name}` cannot be changed; `==` compares"), *at))
                    }
                    _ => Ok(()),
                }
            }
            Some(ASTNode::Expr(Expr::MethodCall(call, at))) => checker.call(call, 1, *at),
            Some(ASTNode::Expr(chain @ Expr::Dot(..))) => checker.chain(chain).map(drop),
            _ => Ok(()),
        };
        result.is_ok()
    });
    result.map_err(|(message, at)| located(message, at))
}

/// What someone who knows another language meant by the text at a syntax error.
pub(super) fn syntax_hint(error: &ParseErrorType, rest: &str) -> String {
    let mut words = rest.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_');
    match words.next().unwrap_or_default() {
        "and" | "or" | "not" => "; write `&&`, `||` and `!`".into(),
        "" if matches!(error, ParseErrorType::BadInput(LexError::MalformedChar(_))) => {
            "; text goes in double quotes".into()
        }
        word if !word.is_empty() && matches!(error, ParseErrorType::PropertyExpected) => {
            format!("; `{word}` is a reserved word, so write `[\"{word}\"]`")
        }
        _ => String::new(),
    }
}

struct Checker<'a> {
    hooks: &'a [HookPoint],
    /// The functions that need no registering.
    own: Vec<String>,
    /// Each `let`, with the object that it holds if that is plain to see.
    variables: Vec<(String, Option<&'static str>)>,
}

/// The variable and the fields of `a.b.c`, up to the first call or index.
fn links(expression: &Expr) -> Vec<(&str, Position)> {
    match expression {
        Expr::Variable(variable, _, at) => vec![(variable.1.as_str(), *at)],
        Expr::Property(property, at) => vec![(property.2.as_str(), *at)],
        Expr::Dot(dot, ..) if matches!(dot.lhs, Expr::Variable(..) | Expr::Property(..)) => {
            [links(&dot.lhs), links(&dot.rhs)].concat()
        }
        Expr::Index(index, ..) => links(&index.lhs),
        _ => Vec::new(),
    }
}

fn is_plain(expression: &Expr) -> bool {
    match expression {
        Expr::Dot(dot, ..) => is_plain(&dot.lhs) && is_plain(&dot.rhs),
        other => matches!(other, Expr::Variable(..) | Expr::Property(..)),
    }
}

fn object_of(expression: &Expr) -> Option<&'static str> {
    let names: Vec<_> = links(expression).into_iter().map(|(name, _)| name).collect();
    (is_plain(expression) && names == ["session", "incident"]).then_some("incident")
}

impl Checker<'_> {
    /// Follows a chain of fields from a known object. Gives the last object and field, if it ends at one.
    fn chain<'e>(
        &self,
        expression: &'e Expr,
    ) -> Result<Option<(&'static str, &'e str)>, (String, Position)> {
        let is_rooted =
            matches!(expression, Expr::Dot(dot, ..) if matches!(dot.lhs, Expr::Variable(..)));
        let mut links = links(expression).into_iter();
        let (true, Some((variable, _))) = (is_rooted, links.next()) else { return Ok(None) };
        let mut declared =
            self.variables.iter().filter(|(name, _)| name == variable).map(|(_, object)| *object);
        let mut object = match declared.next() {
            Some(first) if declared.all(|other| other == first) => first,
            Some(_) => None,
            None => ["event", "effect", "session"].into_iter().find(|known| *known == variable),
        };
        let mut last = None;
        for (field, at) in links {
            let Some(owner) = object else { return Ok(None) };
            let known = match owner {
                "event" => names(EVENT_FIELDS),
                "effect" => names(&[EFFECT_FIELDS]),
                "session" => names(SESSION_FIELDS),
                _ => names(&[INCIDENT_FIELDS]),
            };
            if !known.contains(&field) {
                let is_function = FUNCTIONS.iter().any(|(name, _)| name == field);
                let message = match is_function {
                    true => {
                        no_such_field(owner, field, &[]) + "; it is a function, so add its brackets"
                    }
                    false => no_such_field(owner, field, &known),
                };
                return Err((message, at));
            }
            if owner == "event" {
                self.is_available(field).map_err(|why| (why, at))?;
            }
            last = Some((owner, field));
            object = match (owner, field) {
                ("session", "incident") => Some("incident"),
                ("effect", "run") => Some("effect"),
                _ => None,
            };
        }
        Ok(if is_plain(expression) { last } else { None })
    }

    fn is_available(&self, field: &str) -> Result<(), String> {
        let only_at = ONLY_AT.iter().find(|(fields, _)| fields.contains(&field));
        let (Some((_, hooks)), Some(given)) = (only_at, self.hooks.first()) else { return Ok(()) };
        if self.hooks.iter().any(|hook| hooks.contains(hook)) {
            return Ok(());
        }
        let meant = hooks[0];
        Err(format!(
            "`event.{field}` is always empty at `{given}`; did you mean to give `hook: {meant}`?"
        ))
    }

    fn call(&self, call: &FnCallExpr, receivers: usize, at: Position) -> Checked {
        let name = call.name.as_str();
        let arguments = &call.args[..];
        match (name, arguments) {
            ("==" | "!=", [left, right]) => {
                return self.compare(left, right).and_then(|()| self.compare(right, left));
            }
            // This is what `x in list` becomes.
            ("contains", [Expr::Array(values, _), field]) => {
                return values.iter().try_for_each(|value| self.compare(field, value));
            }
            ("matches" | "without", [.., Expr::StringConstant(pattern, at)]) => {
                return script::regex(pattern).map(drop).map_err(|error| (error, *at));
            }
            ("add", [_, _, Expr::StringConstant(window, at)])
            | ("total" | "count", [_, Expr::StringConstant(window, at)])
                if receivers == 1 =>
            {
                return milliseconds(window).map(drop).map_err(|error| (error, *at));
            }
            ("add", [_, _, Expr::IntegerConstant(_, at)])
            | ("total" | "count", [_, Expr::IntegerConstant(_, at)])
                if receivers == 1 =>
            {
                return Err(("give the length of time as text, such as \"10m\"".into(), *at));
            }
            ("any", _) => {
                return Err(("there is no function `any`; did you mean `some`?".into(), at));
            }
            _ if call.op_token.is_some()
                || self.own.iter().any(|own| own == name)
                || !name.starts_with(char::is_alphabetic) =>
            {
                return Ok(());
            }
            _ => {}
        }
        let counts: Vec<_> =
            FUNCTIONS.iter().filter(|(known, _)| known == name).map(|(_, count)| *count).collect();
        if counts.is_empty() {
            let known = FUNCTIONS.iter().map(|(known, _)| known.as_str());
            Err((format!("there is no function `{name}`{}", did_you_mean(name, known)), at))
        } else if !counts.contains(&(arguments.len() + receivers)) && name != "contains" {
            let counts = counts.iter().map(|count| count.saturating_sub(receivers).to_string());
            let counts = Vec::from_iter(counts).join(" or ");
            let given = arguments.len();
            Err((format!("`{name}` takes {counts} arguments, and is given {given}"), at))
        } else {
            Ok(())
        }
    }

    /// A field with a fixed set of values never equals any other.
    fn compare(&self, field: &Expr, value: &Expr) -> Checked {
        macro_rules! all {
            ($kind:ty) => {
                <$kind>::ALL.iter().map(|value| value.name()).collect()
            };
        }
        let (Some((owner, field)), Expr::StringConstant(value, at)) = (self.chain(field)?, value)
        else {
            return Ok(());
        };
        let known: Vec<_> = match (owner, field) {
            ("event", "type") => all!(HookPoint),
            ("event", "status")
            | ("session", "last_test" | "last_build" | "last_lint" | "last_run") => all!(Status),
            ("session", "profile") => all!(Profile),
            ("effect", "kind") => all!(EffectKind),
            ("effect", "place") => all!(Place),
            ("effect", "file") => all!(FileKind),
            ("effect", "mode") => all!(WriteMode),
            ("effect", "nature") => all!(EditNature),
            ("effect", "shape") => all!(EditShape),
            ("effect", "output") => all!(Output),
            ("effect", "origin") => all!(Origin),
            ("effect" | "incident", "check") => all!(CheckKind),
            _ => return Ok(()),
        };
        if value.is_empty() || known.contains(&value.as_str()) {
            return Ok(());
        }
        let hint = did_you_mean(value, known.iter().copied());
        Err((format!("`{owner}.{field}` is never `{value}`, only {}{hint}", known.join(", ")), *at))
    }
}
