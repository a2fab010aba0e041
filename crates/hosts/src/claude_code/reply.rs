//! Writes replies in Claude Code's dialect.

use serde_json::{Map, Value, json};
use snaffle_event::{Decision, Finding, Verdict, WITHHELD};

use super::payload::STRUCTURAL;
use crate::Request;

/// Events that are known not to come before a tool. A fault on any other is answered with a denial.
const NOT_BEFORE_A_TOOL: [&str; 12] = [
    "SessionStart", "SessionEnd", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure",
    "PostToolBatch", "Stop", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact",
    "Notification",
];

pub(super) fn verdict(
    request: &Request,
    verdict: &Verdict,
    redact: &dyn Fn(&str) -> String,
) -> Option<Value> {
    let (mut top, mut specific) = (Map::new(), Map::new());
    let mut for_person = verdict.notices.clone();
    let mut context = verdict.for_agent();
    match request.name.as_str() {
        "PreToolUse" if verdict.decision.blocks() => {
            let decision = if request.cannot_ask { Decision::Deny } else { verdict.decision };
            specific.insert("permissionDecision".into(), decision.name().into());
            specific.insert("permissionDecisionReason".into(), verdict.reason().into());
            context.clone_from(&verdict.context);
        }
        "Stop" | "UserPromptSubmit" if verdict.decision.blocks() && !is_result(request) => {
            top.insert("decision".into(), "block".into());
            top.insert("reason".into(), context.take().into());
        }
        // Context would keep the agent going, so a warning about a stop goes to the person.
        "Stop" | "SessionEnd" => {
            for_person.extend(verdict.reason());
            context = None;
        }
        "PostToolUse" if verdict.output.is_some() => {
            let withhold = |_: &str| WITHHELD.to_owned();
            let change =
                if verdict.output.as_deref() == Some(WITHHELD) { &withhold } else { redact };
            specific.insert("updatedToolOutput".into(), rewrite(&request.response, change));
        }
        _ => {}
    }
    specific.extend(context.map(|context| ("additionalContext".into(), context.into())));
    if !specific.is_empty() {
        specific.insert("hookEventName".into(), request.name.as_str().into());
        top.insert("hookSpecificOutput".into(), specific.into());
    }
    if !for_person.is_empty() {
        top.insert("systemMessage".into(), for_person.join("\n").into());
    }
    (!top.is_empty()).then(|| top.into())
}

fn is_result(request: &Request) -> bool {
    request
        .event
        .as_ref()
        .is_some_and(|event| event.body.hook_point() == snaffle_event::HookPoint::ToolResult)
}

pub(super) fn fault(request: &Request, message: &str) -> Value {
    let mut reply = Verdict { notices: vec![format!("Snaffle: {message}")], ..Verdict::default() };
    let mut request = request.clone();
    if !NOT_BEFORE_A_TOOL.contains(&request.name.as_str()) {
        request.name = "PreToolUse".into();
        reply.add_finding(Finding {
            rule: "snaffle/fault".into(),
            decision: Decision::Deny,
            message: format!("The call is refused because it could not be checked: {message}"),
            next: "Try once more. If it happens again, tell the person.".into(),
            ..Finding::default()
        });
    } else if request.name == "PostToolUse" && !request.response.is_null() {
        reply.output = Some(WITHHELD.to_owned());
    }
    verdict(&request, &reply, &str::to_owned).unwrap_or_else(|| json!({}))
}

/// The response in its own shape, since the host ignores any other, with each shown string passed through `change`.
fn rewrite(response: &Value, change: &dyn Fn(&str) -> String) -> Value {
    match response {
        Value::String(text) if !text.is_empty() => change(text).into(),
        Value::Array(items) => items.iter().map(|item| rewrite(item, change)).collect(),
        Value::Object(fields) => {
            let rewritten = |(key, field): (&String, &Value)| {
                (
                    key.clone(),
                    if STRUCTURAL.contains(&key.as_str()) {
                        field.clone()
                    } else {
                        rewrite(field, change)
                    },
                )
            };
            fields.iter().map(rewritten).collect()
        }
        other => other.clone(),
    }
}
