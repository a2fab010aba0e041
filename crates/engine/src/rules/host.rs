//! Runs the policy's Rhai within limits. Scripts reach no file, network or clock.

use std::sync::LazyLock;

use rhai::packages::{self, Package};
use rhai::{AST, Dynamic, Engine, OptimizationLevel, Scope};
use snaffle_event::text::{clip, one_line};
use snaffle_policy::{ScriptError, Template, TemplatePart};

use super::check;
use crate::script::{
    self, Effect, Event, FieldGroups, MAX_ITEMS, MAX_STRING_BYTES, ScriptCache, View, budget,
    register_fields,
};
use crate::{calls, evidence, files, incidents, session, task, values, watches};

const MAX_OPERATIONS: u64 = 200_000;
/// The most of one value that a message shows.
const MAX_SHOWN_BYTES: usize = 400;
const MAX_WHOLE_BYTES: usize = 8 << 10;

const HANDLES: [&str; 4] = ["event", "effect", "session", "state"];

/// The fields of `event` and of `session`, from each subject that gives some.
pub(super) const EVENT_FIELDS: FieldGroups<View> =
    &[script::EVENT_FIELDS, task::EVENT_FIELDS, incidents::EVENT_FIELDS];
pub(super) const SESSION_FIELDS: FieldGroups<View> = &[
    session::SESSION_FIELDS,
    calls::SESSION_FIELDS,
    files::SESSION_FIELDS,
    evidence::SESSION_FIELDS,
    task::SESSION_FIELDS,
    incidents::SESSION_FIELDS,
    watches::SESSION_FIELDS,
];

/// Built on first use, from only the packages that rules need: the whole library takes four times as long.
pub(super) static RHAI: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = Engine::new_raw();
    packages::BasicArrayPackage::new().register_into_engine(&mut engine);
    packages::BasicFnPackage::new().register_into_engine(&mut engine);
    packages::BasicMapPackage::new().register_into_engine(&mut engine);
    packages::BasicMathPackage::new().register_into_engine(&mut engine);
    packages::BasicStringPackage::new().register_into_engine(&mut engine);
    packages::MoreStringPackage::new().register_into_engine(&mut engine);
    engine
        .register_iterator::<std::ops::Range<i64>>()
        .register_iterator::<std::ops::RangeInclusive<i64>>()
        .register_fn("!", |value: bool| !value)
        .register_fn("-", i64::wrapping_neg)
        .register_fn("-", |value: f64| -value)
        .register_fn("abs", i64::wrapping_abs)
        .register_fn("abs", f64::abs)
        .register_fn("min", <i64 as Ord>::min)
        .register_fn("max", <i64 as Ord>::max)
        .set_strict_variables(true)
        .set_optimization_level(OptimizationLevel::None)
        .set_max_operations(MAX_OPERATIONS)
        .set_max_call_levels(16)
        .set_max_expr_depths(64, 64)
        .set_max_string_size(MAX_STRING_BYTES)
        .set_max_array_size(MAX_ITEMS)
        .set_max_map_size(MAX_ITEMS)
        .disable_symbol("eval")
        .disable_symbol("import");
    // Rhai locks a variable that a closure captures, so `session.changed.some(|f| session.read(f))` would fail.
    // These are only handles, and each use gets its own copy.
    engine.on_var(|name, _, context| {
        let is_handle = HANDLES.contains(&name);
        if !is_handle && budget::running().is_none() {
            return Ok(None);
        }
        let Some(value) = context.scope().get(name) else { return Ok(None) };
        budget::charge_variable(name, value)?;
        Ok((is_handle && value.is_variant() && !value.is_shared()).then(|| value.clone()))
    });
    script::register(&mut engine);
    register_fields::<Event, _>(&mut engine, "event", EVENT_FIELDS);
    register_fields::<View, _>(&mut engine, "session", SESSION_FIELDS);
    incidents::register(&mut engine);
    calls::register(&mut engine);
    evidence::register(&mut engine);
    task::register(&mut engine);
    files::register(&mut engine);
    values::register(&mut engine);
    engine
});

pub(super) fn compile(source: &str) -> Result<AST, ScriptError> {
    let mut scope = Scope::new();
    for name in HANDLES.into_iter().chain(["found"]) {
        scope.push(name, ());
    }
    RHAI.compile_with_scope(&scope, source).map_err(|error| {
        let line = source.lines().nth(error.1.line().unwrap_or(1) - 1).unwrap_or_default();
        let rest: String = line.chars().skip(error.1.position().unwrap_or(1) - 1).collect();
        located(format!("in Rhai: {}{}", error.0, check::syntax_hint(&error.0, &rest)), error.1)
    })
}

pub(super) fn located(message: String, position: rhai::Position) -> ScriptError {
    let (line, column) = (position.line().unwrap_or(1), position.position().unwrap_or(1));
    ScriptError { message, line, column }
}

impl ScriptCache {
    /// Runs a condition. It holds unless it gives `false`, nothing, or something empty, and its value is returned.
    pub(super) fn test(&self, source: &str, view: &View) -> Result<Option<Dynamic>, String> {
        let value = self.evaluate(source, view, &Dynamic::UNIT)?;
        let holds = if let Ok(flag) = value.as_bool() {
            flag
        } else if let Ok(text) = value.as_immutable_string_ref() {
            !text.is_empty()
        } else if let Ok(items) = value.as_array_ref() {
            !items.is_empty()
        } else if value.is_int() || value.is_float() {
            return Err("it gave a number, where true or false was expected".into());
        } else {
            !value.is_unit()
        };
        Ok(holds.then_some(value))
    }

    /// Runs a script for what it does to `state`.
    pub(super) fn run(&self, source: &str, view: &View) -> Result<(), String> {
        self.evaluate(source, view, &Dynamic::UNIT).map(drop)
    }

    /// Fills a message's holes. They may get an agent's text, so unless they are wanted `whole`, each is one short line.
    pub(super) fn fill(
        &self,
        template: &Template,
        view: &View,
        found: &Dynamic,
        whole: bool,
    ) -> Result<String, String> {
        let shorten = |shown: &str| match whole {
            true => clip(shown, MAX_WHOLE_BYTES).into_owned(),
            false => one_line(shown, MAX_SHOWN_BYTES),
        };
        let fill = |part: &TemplatePart| match part {
            TemplatePart::Text(text) => Ok(text.clone()),
            TemplatePart::Expression(source) => {
                Ok(shorten(&show(&self.evaluate(source, view, found)?)))
            }
        };
        template.0.iter().map(fill).collect()
    }

    fn evaluate(&self, source: &str, view: &View, found: &Dynamic) -> Result<Dynamic, String> {
        let script = self.get_or_compile(source, |source| {
            let ast = compile(source).map_err(|error| error.message)?;
            Ok(script::file_kinds::add_to(ast, &view.policy))
        })?;
        let mut scope = Scope::new();
        scope.push("event", Event(view.clone()));
        let effect = view.effect.map(|index| Dynamic::from(Effect::new(view, index)));
        scope.push_dynamic("effect", effect.unwrap_or_default());
        scope.push("session", view.clone());
        scope.push("state", values::StateHandle::of_session(view));
        scope.push_dynamic("found", found.clone());

        let author = view.policy.methodologies[view.methodology].author;
        budget::metered(&view.observation, author, &script.cost, || {
            RHAI.eval_ast_with_scope::<Dynamic>(&mut scope, &script.ast)
                .map(Dynamic::flatten)
                .map_err(|error| error.to_string())
        })
    }
}

/// A list shows its first few items.
fn show(value: &Dynamic) -> String {
    const SHOWN: usize = 3;
    let Ok(items) = value.as_array_ref() else { return value.to_string() };
    let first: Vec<_> = items.iter().take(SHOWN).map(Dynamic::to_string).collect();
    match items.len().saturating_sub(SHOWN) {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
