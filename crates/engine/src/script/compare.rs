//! Compares numbers with text that spells one, as tools' arguments often do.
//!
//! Rhai would say that `"900" > 500` is false, and a limit would be silently off.

use std::cmp::Ordering;

use rhai::{Engine, EvalAltResult};

type Holds = fn(Ordering) -> bool;

pub(crate) fn register(engine: &mut Engine) {
    // The fast path never looks for these.
    engine.set_fast_operators(false);
    let orders: [(&str, Holds); 4] = [
        ("<", Ordering::is_lt),
        ("<=", Ordering::is_le),
        (">", Ordering::is_gt),
        (">=", Ordering::is_ge),
    ];
    for (name, holds) in orders {
        engine
            .register_fn(name, move |text: &str, other: i64| order(text, other as f64).map(holds))
            .register_fn(name, move |text: &str, other: f64| order(text, other).map(holds))
            .register_fn(name, move |other: i64, text: &str| {
                order(text, other as f64).map(Ordering::reverse).map(holds)
            })
            .register_fn(name, move |other: f64, text: &str| {
                order(text, other).map(Ordering::reverse).map(holds)
            });
    }
    for (name, wanted) in [("==", true), ("!=", false)] {
        let holds = move |text: &str, other: i64| (text.trim().parse() == Ok(other)) == wanted;
        engine
            .register_fn(name, holds)
            .register_fn(name, move |other: i64, text: &str| holds(text, other));
    }
}

fn order(text: &str, other: f64) -> Result<Ordering, Box<EvalAltResult>> {
    let order = text.trim().parse::<f64>().ok().and_then(|own| own.partial_cmp(&other));
    order.ok_or_else(|| format!("`{text}` is compared with {other}, and is not a number").into())
}
