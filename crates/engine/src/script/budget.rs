//! Bounds the work of all the scripts that are not built in, over one event.
//!
//! Rhai limits one script's operations and one value's size. But one operation can copy megabytes, a script
//! can keep many values, and a policy can have many scripts. So work is counted in units of about a
//! nanosecond: for each operation, and for each byte that a script takes in hand, which also bounds its memory.

use std::cell::RefCell;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use rhai::{
    AST, ASTNode, Array, Dynamic, Engine, EvalAltResult, Expr, FnPtr, ImmutableString, Stmt,
};
use snaffle_policy::Author;

use super::{MAX_ITEMS, MAX_STRING_BYTES};
use crate::record::Observation;

const TRUSTED_UNITS: u64 = 2_000_000_000;
const UNTRUSTED_UNITS: u64 = 200_000_000;
const UNITS_PER_OPERATION: u64 = 1000;
const UNITS_PER_BYTE: u64 = 4;
/// Reading `state` decodes a stored value, and `session` has lists to search.
const UNITS_PER_QUERY: u64 = 20_000;
/// What a value takes, besides any text or items.
const VALUE_BYTES: u64 = 32;
/// Stops work that the count misses. No verdict on a sound script comes near it.
const UNTRUSTED_TIME: Duration = Duration::from_secs(1);

const SPENT: &str = "the policy's scripts have done too much work for one event";

pub(crate) type Checked<T> = Result<T, Box<EvalAltResult>>;

#[derive(Default)]
struct Meter {
    event: Weak<Observation>,
    /// Whose script is running, unless it is a built-in one.
    running: Option<Author>,
    units_per_operation: u64,
    trusted_units: u64,
    untrusted_units: u64,
    untrusted_time: Duration,
    deadline: Option<Instant>,
}

thread_local! {
    static METER: RefCell<Meter> = RefCell::default();
}

/// What a script's text says about its cost.
pub(crate) struct Cost {
    /// An operation on a literal reads no variable, so each is charged as if it were on the longest.
    longest_literal: usize,
    /// `this` and `Fn` pass values around where they cannot be counted.
    is_countable: bool,
}

impl Cost {
    pub(crate) fn of(ast: &AST) -> Self {
        let mut cost = Self { longest_literal: 0, is_countable: true };
        ast.walk(&mut |path| {
            match path.last() {
                Some(ASTNode::Expr(Expr::StringConstant(text, _))) => {
                    cost.longest_literal = cost.longest_literal.max(text.len());
                }
                Some(ASTNode::Expr(Expr::ThisPtr(_))) => cost.is_countable = false,
                Some(
                    ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _)),
                ) => {
                    cost.is_countable &= call.name != "Fn";
                }
                _ => {}
            }
            true
        });
        cost
    }
}

/// Runs one of `author`'s scripts for `event`, if anything is left of their allowance.
pub(crate) fn metered<T>(
    event: &Arc<Observation>,
    author: Author,
    cost: &Cost,
    run: impl FnOnce() -> Result<T, String>,
) -> Result<T, String> {
    if author == Author::Snaffle {
        METER.with_borrow_mut(|meter| meter.running = None);
        return run();
    }
    let is_untrusted = author == Author::Untrusted;
    if is_untrusted && !cost.is_countable {
        return Err("`this` and `Fn` need a trusted project; see `snaffle trust`".into());
    }
    let started = Instant::now();
    METER.with_borrow_mut(|meter| {
        if meter.event.as_ptr() != Arc::as_ptr(event) {
            *meter = Meter { event: Arc::downgrade(event), ..Meter::default() };
        }
        meter.running = Some(author);
        meter.units_per_operation =
            UNITS_PER_OPERATION + cost.longest_literal as u64 * UNITS_PER_BYTE;
        meter.deadline =
            is_untrusted.then(|| started + UNTRUSTED_TIME.saturating_sub(meter.untrusted_time));
    });
    let result = if spend(0) { run() } else { Err(SPENT.into()) };
    // A script may have caught the error, or have been given a part of an answer.
    let result = if spend(0) { result } else { Err(SPENT.into()) };
    METER.with_borrow_mut(|meter| {
        meter.running = None;
        if is_untrusted {
            meter.untrusted_time += started.elapsed();
        }
    });
    result
}

/// Whose script is running on this thread, unless it is a built-in one.
pub(crate) fn running() -> Option<Author> {
    METER.with_borrow(|meter| meter.running)
}

/// Takes `units` from the running script's allowance, and says whether that covered them.
pub(crate) fn spend(units: u64) -> bool {
    METER.with_borrow_mut(|meter| {
        let (used, allowance) = match meter.running {
            None | Some(Author::Snaffle) => return true,
            Some(Author::Trusted) => (&mut meter.trusted_units, TRUSTED_UNITS),
            Some(Author::Untrusted) => (&mut meter.untrusted_units, UNTRUSTED_UNITS),
        };
        *used = used.saturating_add(units);
        *used <= allowance && meter.deadline.is_none_or(|deadline| Instant::now() < deadline)
    })
}

pub(crate) fn charge(units: u64) -> Checked<()> {
    if spend(units) { Ok(()) } else { Err(SPENT.into()) }
}

fn charge_bytes(bytes: usize) -> Checked<()> {
    charge((bytes as u64).saturating_mul(UNITS_PER_BYTE))
}

pub(crate) fn charge_value(value: &Dynamic) -> Checked<()> {
    if running().is_none() {
        return Ok(());
    }
    charge(size(value).saturating_mul(UNITS_PER_BYTE))
}

/// Charges for one use of the variable `name`.
pub(crate) fn charge_variable(name: &str, value: &Dynamic) -> Checked<()> {
    if matches!(name, "state" | "session") {
        charge(UNITS_PER_QUERY)?;
    }
    charge_value(value)
}

fn size(value: &Dynamic) -> u64 {
    // A captured variable is not copied along with what holds it, and may hold itself.
    let inner = |item: &Dynamic| if item.is_shared() { VALUE_BYTES } else { size(item) };
    let contents = if let Ok(text) = value.as_immutable_string_ref() {
        text.len() as u64
    } else if let Ok(items) = value.as_array_ref() {
        items.iter().map(inner).sum()
    } else if let Ok(fields) = value.as_map_ref() {
        fields.iter().map(|(key, field)| key.len() as u64 + inner(field)).sum()
    } else if let Some(function) = value.read_lock::<FnPtr>() {
        function.iter_curry().map(inner).sum()
    } else {
        0
    };
    VALUE_BYTES + contents
}

fn too_large(what: &str) -> Checked<()> {
    Err(EvalAltResult::ErrorDataTooLarge(what.into(), rhai::Position::NONE).into())
}

/// Charges for a text that is about to be made. Rhai itself would look at its size only afterwards.
pub(crate) fn reserve_text(bytes: usize) -> Checked<()> {
    if bytes > MAX_STRING_BYTES {
        return too_large("Length of string");
    }
    charge_bytes(bytes)
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Checked<()> {
    let added = text.matches(old).count().saturating_mul(new.len().saturating_sub(old.len()));
    reserve_text(text.len().saturating_add(added))?;
    if !text.is_empty() {
        *text = text.replace(old, new).into();
    }
    Ok(())
}

fn pad_text(text: &mut ImmutableString, length: i64, padding: &str) -> Checked<()> {
    let missing = usize::try_from(length).unwrap_or(0).saturating_sub(text.chars().count());
    reserve_text(missing)?;
    // Padding goes a character at a time.
    charge_bytes(missing * 8)?;
    text.make_mut().extend(padding.chars().cycle().take(missing));
    Ok(())
}

fn pad_list(items: &mut Array, length: i64, item: Dynamic) -> Checked<()> {
    let length = usize::try_from(length).unwrap_or(0).max(items.len());
    let bytes = (length - items.len()).saturating_mul(size(&item) as usize);
    if length > MAX_ITEMS || bytes > MAX_STRING_BYTES + MAX_ITEMS * VALUE_BYTES as usize {
        return too_large("Size of array");
    }
    charge_bytes(bytes)?;
    items.resize(length, item);
    Ok(())
}

/// Counts operations, and replaces the functions of Rhai's whose result can be far larger than their arguments.
pub(crate) fn register(engine: &mut Engine) {
    engine
        .on_progress(|_| {
            let units =
                METER.with_borrow(|meter| meter.running.map(|_| meter.units_per_operation))?;
            (!spend(units)).then(|| SPENT.into())
        })
        .register_fn("replace", replace)
        .register_fn("replace", |text: &mut ImmutableString, old: char, new: &str| {
            replace(text, &old.to_string(), new)
        })
        .register_fn("pad", pad_text)
        .register_fn("pad", |text: &mut ImmutableString, length: i64, padding: char| {
            pad_text(text, length, &padding.to_string())
        })
        .register_fn("pad", pad_list);
}
