//! Runs the policy's Rhai within limits. Scripts reach no file, network or clock.

mod budget;
mod check;
mod compare;
mod course;
mod effect;
mod event;
mod history;
mod incident;
mod session;
mod state;
mod text;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

pub(crate) use check::check;
use rhai::packages::{self, Package};
use rhai::{AST, Dynamic, Engine, ImmutableString, OptimizationLevel, Scope};
use snaffle_data::did_you_mean;
use snaffle_event::text::{clip, one_line};
use snaffle_policy::{Part, Policy, ScriptError, Template};

use crate::{Observation, State, Turn};

const MAX_OPERATIONS: u64 = 200_000;
const MAX_STRING_BYTES: usize = 4 << 20;
/// Fields are cut well below that, so that a large file never makes a sound script fail.
const MAX_FIELD_BYTES: usize = 1 << 20;
const MAX_ITEMS: usize = 100_000;
/// The most of one value that a message shows.
const MAX_SHOWN_BYTES: usize = 400;
const MAX_WHOLE_BYTES: usize = 8 << 10;

const HANDLES: [&str; 4] = ["event", "effect", "session", "state"];

/// A field that scripts can read: its name, and how to get it.
type Field<T> = (&'static str, fn(&T) -> Dynamic);

/// All that a script can see.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) observation: Arc<Observation>,
    pub(crate) state: Arc<State>,
    pub(crate) policy: Arc<Policy>,
    /// The index of the methodology whose `state` the script has.
    pub(crate) methodology: usize,
    /// The position of the effect that the script is about.
    pub(crate) effect: Option<usize>,
    /// Which of the observation's roles it is judged under.
    pub(crate) role: usize,
    /// What the script keeps counts only if the call succeeds.
    pub(crate) remembers: bool,
}

impl View {
    pub(crate) fn of(turn: &Turn, methodology: usize) -> Self {
        Self {
            observation: turn.observation.clone(),
            state: turn.state.clone(),
            policy: turn.engine.policy.clone(),
            methodology,
            effect: None,
            role: 0,
            remembers: false,
        }
    }

    pub(crate) fn role(&self) -> Option<&str> {
        self.observation.roles().nth(self.role)?
    }

    fn agent(&self) -> Option<&str> {
        self.observation.agent.as_deref()
    }
}

/// Built on first use, from only the packages that rules need: the whole library takes four times as long.
static RHAI: LazyLock<Engine> = LazyLock::new(|| {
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
    budget::register(&mut engine);
    compare::register(&mut engine);
    event::register(&mut engine);
    effect::register(&mut engine);
    incident::register(&mut engine);
    session::register(&mut engine);
    history::register(&mut engine);
    state::register(&mut engine);
    text::register(&mut engine);
    engine
});

/// One indexer serves all of a type's fields, which keeps the engine quick to build.
fn register_fields<T: Clone + Send + Sync + 'static>(
    engine: &mut Engine,
    name: &'static str,
    fields: &'static [Field<T>],
) {
    engine.register_type_with_name::<T>(name);
    engine.register_indexer_get(
        move |value: &mut T, key: &str| -> Result<Dynamic, Box<rhai::EvalAltResult>> {
            let field = fields.iter().find(|(known, _)| *known == key);
            let (_, get) = field.ok_or_else(|| no_such_field(name, key, &names(fields)))?;
            let found = get(value);
            budget::charge_value(&found)?;
            Ok(found)
        },
    );
}

fn names<T>(fields: &[Field<T>]) -> Vec<&'static str> {
    fields.iter().map(|(name, _)| *name).collect()
}

fn no_such_field(object: &str, field: &str, known: &[&str]) -> String {
    format!("`{object}` has no field `{field}`{}", did_you_mean(field, known.iter().copied()))
}

/// Absent text is empty, so that a script can call string functions on any field.
fn string(text: Option<impl AsRef<str>>) -> Dynamic {
    ImmutableString::from(&*clip(text.as_ref().map_or("", AsRef::as_ref), MAX_FIELD_BYTES)).into()
}

fn strings(items: impl IntoIterator<Item = impl AsRef<str>>) -> Dynamic {
    Dynamic::from_array(items.into_iter().map(|item| string(Some(item))).collect())
}

fn map<const N: usize>(fields: [(&str, Dynamic); N]) -> Dynamic {
    Dynamic::from_map(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

fn number(value: impl TryInto<i64>) -> Dynamic {
    value.try_into().unwrap_or(i64::MAX).into()
}

fn compile(source: &str) -> Result<AST, ScriptError> {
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

fn located(message: String, position: rhai::Position) -> ScriptError {
    ScriptError {
        message,
        line: position.line().unwrap_or(1),
        column: position.position().unwrap_or(1),
    }
}

/// A policy's scripts, each compiled when it is first needed.
#[derive(Default)]
pub(crate) struct Scripts(RwLock<HashMap<String, Arc<(AST, budget::Traits)>>>);

impl Scripts {
    /// Runs a condition. It holds unless it gives `false`, nothing, or something empty, and its value is returned.
    pub(crate) fn test(
        &self,
        source: &str,
        view: &View,
        effect: Option<usize>,
    ) -> Result<Option<Dynamic>, String> {
        let value = self.evaluate(source, view, effect, &Dynamic::UNIT)?;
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
    pub(crate) fn run(
        &self,
        source: &str,
        view: &View,
        effect: Option<usize>,
    ) -> Result<(), String> {
        self.evaluate(source, view, effect, &Dynamic::UNIT).map(drop)
    }

    /// Fills a message's holes. They may get an agent's text, so unless they are wanted `whole`, each is one short line.
    pub(crate) fn fill(
        &self,
        template: &Template,
        view: &View,
        effect: Option<usize>,
        found: &Dynamic,
        whole: bool,
    ) -> Result<String, String> {
        let fill = |part: &Part| match part {
            Part::Text(text) => Ok(text.clone()),
            Part::Expression(source) => {
                let shown = show(&self.evaluate(source, view, effect, found)?);
                Ok(if whole {
                    clip(&shown, MAX_WHOLE_BYTES).into_owned()
                } else {
                    one_line(&shown, MAX_SHOWN_BYTES)
                })
            }
        };
        template.0.iter().map(fill).collect()
    }

    fn evaluate(
        &self,
        source: &str,
        view: &View,
        effect: Option<usize>,
        found: &Dynamic,
    ) -> Result<Dynamic, String> {
        let cached = self.0.read().unwrap_or_else(PoisonError::into_inner).get(source).cloned();
        let script = match cached {
            Some(script) => script,
            None => {
                let ast = compile(source).map_err(|error| error.message)?;
                let traits = budget::Traits::of(&ast);
                let script = Arc::new((ast, traits));
                self.0
                    .write()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(source.to_owned(), script.clone());
                script
            }
        };
        let mut scope = Scope::new();
        scope.push("event", event::Event(view.clone()));
        scope.push_dynamic(
            "effect",
            effect.map_or(Dynamic::UNIT, |at| Dynamic::from(effect::Effect::new(view, at))),
        );
        scope.push("session", session::Session(View { effect, ..view.clone() }));
        scope.push("state", state::Store::of_session(view));
        scope.push_dynamic("found", found.clone());
        let (ast, traits) = &*script;
        let author = view.policy.methodologies[view.methodology].author;
        budget::metered(&view.observation, author, traits, || {
            RHAI.eval_ast_with_scope::<Dynamic>(&mut scope, ast)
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
