//! Gives hosts' tools the names and arguments that policies use, so that one policy fits them all.

use serde_json::Value;
use snaffle_event::text::fingerprint;
use snaffle_event::{EventBody, path};

use crate::json::Json;

/// A host's name for a tool, Snaffle's name for it, and the same pair for each argument that differs.
pub(crate) type Alias = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

/// The tool and its arguments under Snaffle's names, if `aliases` has it.
pub(crate) fn translate(aliases: &[Alias], tool: String, mut input: Value) -> (String, Value) {
    let Some((_, name, arguments)) = aliases.iter().find(|(own, ..)| *own == tool) else {
        return (tool, input);
    };
    if let Some(fields) = input.as_object_mut() {
        for (own, ours) in *arguments {
            if let Some(value) = fields.remove(*own) {
                fields.insert((*ours).to_owned(), value);
            }
        }
    }
    ((*name).to_owned(), input)
}

/// Gives a read the `offset` and `limit` of the lines from `first` to `last`.
pub(crate) fn set_lines(input: &mut Value, first: Option<u64>, last: Option<u64>) {
    if first.or(last).is_some() {
        input.set("offset", first.unwrap_or(1));
    }
    if let Some(last) = last {
        input.set("limit", last.saturating_add(1).saturating_sub(first.unwrap_or(1)));
    }
}

pub(crate) fn mcp_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}

/// For a host that gives calls no id: one that a call shares with its result, and not with the calls beside it.
///
/// A host may rewrite arguments in between, so only the one that says what is acted on counts.
pub(crate) fn call_id(tool: &str, input: &Value) -> String {
    let file = input.at("file_path").as_str().map(path::name);
    let subject =
        input.at("command").as_str().or(file).map_or_else(|| input.to_string(), str::to_owned);
    format!("{:016x}", fingerprint([tool, &subject]))
}

pub(crate) fn result(id: Option<String>, output: impl Into<String>, ok: Option<bool>) -> EventBody {
    EventBody::ToolResult { id, output: output.into(), ok, exit_code: None }
}

/// The result of a command. Without an exit status, its outcome is unknown.
pub(crate) fn exited(
    id: Option<String>,
    output: impl Into<String>,
    exit_code: Option<i64>,
) -> EventBody {
    EventBody::ToolResult { id, output: output.into(), ok: None, exit_code }
}
