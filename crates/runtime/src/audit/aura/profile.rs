//! Turns the rules of an AURA profile into a methodology.

use serde_json::{Value, json};
use snaffle_data::{Problem, SourceFile, Step, did_you_mean};
use snaffle_evolution::proposals::yaml;

const TYPES: [&str; 4] = ["allow_tools", "deny_tools", "confirm_before", "max_tokens_per_step"];
const NOT_IMPORTED: [&str; 6] =
    ["sequencer", "observers", "escalations", "skills", "spectrum", "capabilities"];

/// A profile's rules as a methodology.
#[derive(Debug, Clone)]
pub struct Imported {
    /// The methodology's id.
    pub id: String,
    /// Its file.
    pub text: String,
    /// How many rules it has.
    pub rules: usize,
    /// The profile's other parts, which are not imported.
    pub left_out: Vec<&'static str>,
}

/// The first of `keys` that says something, as AURA reads them.
fn either<'a>(rule: &'a Value, keys: [&str; 2]) -> &'a Value {
    keys.into_iter().map(|key| &rule[key]).find(|value| !is_empty(value)).unwrap_or(&Value::Null)
}

fn is_empty(value: &Value) -> bool {
    [Value::Null, json!([]), json!({}), json!(""), json!(0)].contains(value)
}

/// The keys of the rule that does the same, or nothing if it does nothing.
fn translate(rule: &Value) -> Result<Option<Value>, String> {
    let kind = either(rule, ["type", "kind"]).as_str().ok_or("a rule needs a `type`")?;
    // AURA takes a rule with a misspelt key for one that limits nothing.
    let required = |keys: [&str; 2]| {
        if keys.iter().any(|key| !rule[key].is_null()) {
            return Ok(either(rule, keys));
        }
        let written = rule.as_object().into_iter().flatten().map(|(key, _)| format!("`{key}`"));
        let written = written.collect::<Vec<_>>().join(", ");
        Err(format!("this rule needs a value for `{}`, and has {written}", keys[0]))
    };
    // AURA's names are exact, and `match` would take them for globs.
    let on_tools = |other_key, level, spares_listed, message, next| {
        let tools = required(["tools", other_key])?;
        if tools.is_null() {
            return Ok(None);
        } else if !tools.as_array().is_some_and(|tools| tools.iter().all(Value::is_string)) {
            return Err("`tools` must be a list of names".to_owned());
        }
        let listed = |tool: &Value| json!({ "tool": tool });
        let [fires, passes] = if spares_listed {
            [json!("some_other_tool"), tools[0].clone()]
        } else {
            [tools[0].clone(), json!("some_other_tool")]
        };
        // As elsewhere, an MCP tool's own name is enough to stop it, and not to exempt it.
        let when = if spares_listed {
            format!("!(event.tool in {tools})")
        } else {
            format!(
                r#"{tools}.some(|name| event.tool == name || (event.tool.starts_with("mcp__") && event.tool.ends_with("__" + name)))"#
            )
        };
        Ok(Some(json!({
            "hook": "tool_call", "level": level, "when": when,
            "message": format!("{message}: {{{{ event.tool }}}}."), "next": next,
            "examples": { "fires": [listed(&fires)], "passes": [listed(&passes)] },
        })))
    };
    const REPORT_IT: &str = "Do the work another way, or tell the person why it is needed.";
    const WAIT: &str = "Say what the call is for, and wait for the answer.";
    match kind {
        "allow_tools" => on_tools("allow", "deny", true, "Tool not allowed", REPORT_IT),
        "deny_tools" => on_tools("deny", "deny", false, "Tool denied", REPORT_IT),
        "confirm_before" => on_tools("actions", "ask", false, "Approval required before", WAIT),
        "max_tokens_per_step" => {
            let written = required(["limit", "max"])?;
            let limit = written
                .as_f64()
                .or(written.as_str().and_then(|text| text.trim().parse().ok()))
                .or(written.is_null().then_some(0.0));
            let limit =
                limit.filter(|limit| limit.is_finite()).ok_or("`limit` must be a number")? as i64;
            let step = |tokens: i64| json!([{ "type": "model_call", "tokens": tokens }]);
            Ok((limit > 0).then(|| {
                json!({
                    "hook": "model_call", "when": format!("event.tokens > {limit}"),
                    "message": format!("Token limit exceeded: {{{{ event.tokens }}}} > {limit}."), "next": "Take a smaller step.",
                    "examples": { "fires": step(limit.saturating_add(1)), "passes": step(limit) },
                })
            }))
        }
        _ => {
            Err(format!("`{kind}` is not one of {}{}", TYPES.join(", "), did_you_mean(kind, TYPES)))
        }
    }
}

/// Reads a profile in JSON or YAML. A rule of an unknown type is refused, where AURA would ignore it.
pub fn import(source: &SourceFile) -> Result<Imported, Problem> {
    let profile = snaffle_event::parse_json::<Value>(source.text.as_bytes())
        .or_else(|_| source.parse().map(Option::unwrap_or_default))?;
    let rules = profile["rules"].as_array().ok_or_else(|| {
        source.problem(&[Step::Key("rules")], "a profile needs a list of `rules`")
    })?;
    let names = ["agent_ref", "name", "aura_id"];
    let name = names.into_iter().find_map(|key| profile[key].as_str()).unwrap_or("profile");
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let id = ["aura"].into_iter().chain(words).collect::<Vec<_>>().join("-").to_lowercase();
    let mut items = Vec::new();
    for (item, rule) in rules.iter().enumerate() {
        let locate = |why| source.problem(&[Step::Key("rules"), Step::Item(item)], why);
        let Some(keys) = translate(rule).map_err(locate)? else { continue };
        let kind = either(rule, ["type", "kind"]).as_str().unwrap_or_default().replace('_', "-");
        let lines = ["hook", "level", "when", "message", "next", "examples"]
            .into_iter()
            .filter(|key| !keys[key].is_null());
        let lines: String =
            lines.map(|key| format!("    {key}: {}\n", yaml(keys[key].clone()))).collect();
        items.push(format!("  - id: {kind}-{}\n{lines}", item + 1));
    }
    let title = yaml(format!("The rules of the AURA profile {name}"));
    let text = format!(
        "id: {id}\ntitle: {title}\nprinciples: [boundary-refusal]\nanti_patterns:\n{}",
        items.concat()
    );
    let left_out = NOT_IMPORTED.into_iter().filter(|key| !is_empty(&profile[key])).collect();
    Ok(Imported { id, text, rules: items.len(), left_out })
}
