//! One call of the hook, and what to say to it, whatever the host.

use serde_json::Value;
use snaffle_event::{
    Decision, Event, EventBody, EventError, Finding, HookPoint, Verdict, WITHHELD, is_structural,
    parse_json,
};

use crate::Host;
use crate::json::Json;
use crate::transcript::{of_agent, text};

/// When an event comes, which decides what a reply to it can do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum HookTiming {
    /// The session starts, or its context is new.
    Start,
    /// The agent gets a prompt.
    Prompt,
    /// Before a tool. An event that is not known counts as this, so that a fault on it refuses.
    #[default]
    Before,
    /// After a tool, whose output can be replaced.
    After,
    /// After a tool, whose output cannot.
    Failure,
    /// The agent wants to end its turn.
    Stop,
    /// A session or a child ends, and the model hears no more.
    End,
    /// Snaffle has no use for it.
    Unused,
}

/// One call of the hook.
#[derive(Debug, Clone, Default)]
pub struct HookRequest {
    /// The event, unless it is one that Snaffle has no use for.
    pub event: Option<Event>,
    /// The host drops what is said before a tool, so that has to be said with the result.
    pub repeats_advice: bool,
    /// The host's name for the event.
    pub(crate) name: String,
    pub(crate) stage: HookTiming,
    /// The host would show the person a prompt.
    pub(crate) can_ask: bool,
    /// The tool's response in the host's own shape, which a replacement must keep.
    pub(crate) response: Value,
}

/// What is said to a host.
#[derive(Debug, Default)]
pub struct HookReply {
    /// `ask` or `deny`, with the reason.
    pub(crate) block: Option<(Decision, String)>,
    /// For the agent.
    pub(crate) context: Option<String>,
    /// For the person.
    pub(crate) notice: Option<String>,
    /// Takes the place of the tool's response.
    pub(crate) response: Option<Value>,
}

/// The ids of the agent that an event belongs to.
#[derive(Default)]
pub(crate) struct Sender {
    pub(crate) session: Option<String>,
    pub(crate) cwd: Option<String>,
    pub(crate) agent: Option<String>,
    /// The host's name for the kind of child, which is its role.
    pub(crate) kind: Option<String>,
}

impl Sender {
    /// `session_key` is the host's name for the session's id, and `supplied` what it gives to its agents itself.
    pub(crate) fn event(
        self,
        body: EventBody,
        session_key: &'static str,
        supplied: &[&str],
    ) -> Result<Event, EventError> {
        let session = self.session.filter(|id| !id.is_empty());
        let agent = self.agent.filter(|id| !id.is_empty());
        Ok(Event {
            cwd: self.cwd,
            role: self.kind.filter(|kind| agent.is_some() && !kind.is_empty()),
            supplied: supplied.iter().map(|&file| file.to_owned()).collect(),
            ..of_agent(&session.ok_or(EventError::Missing(session_key))?, agent, body)
        })
    }
}

impl HookRequest {
    /// A request without an event, under the name that the payload gives, or else the command line.
    pub(crate) fn named(
        host: &dyn Host,
        given: Option<String>,
        argument: Option<&str>,
    ) -> Result<Self, EventError> {
        let name =
            given.or(argument.map(str::to_owned)).ok_or(EventError::Missing("hook_event_name"))?;
        let known = host.events().iter().find(|(known, _)| *known == name);
        let stage = known.map(|(_, stage)| *stage).unwrap_or_default();
        Ok(Self { stage, name, ..Self::default() })
    }

    fn is(&self, hook: HookPoint) -> bool {
        self.event.as_ref().is_some_and(|event| event.body.hook_point() == hook)
    }
}

impl HookReply {
    /// The reason for a block with the context after it, for a host that drops context beside a block.
    pub(crate) fn take_reason(&mut self) -> Option<String> {
        let (_, reason) = self.block.take()?;
        Some(self.with_context(reason))
    }

    pub(crate) fn with_context(&mut self, text: String) -> String {
        self.context.take().map_or_else(|| text.clone(), |context| format!("{text}\n\n{context}"))
    }
}

impl dyn Host {
    /// The reply that carries `verdict`, or nothing if there is nothing to say.
    ///
    /// `clean` is given the tool's response, if the verdict changes that.
    pub fn reply(
        &self,
        request: &HookRequest,
        verdict: &Verdict,
        clean: &mut dyn FnMut(&mut Value),
    ) -> Option<Value> {
        let mut reply = HookReply::default();
        let mut notices = verdict.notices.clone();
        let can_block =
            matches!(request.stage, HookTiming::Before | HookTiming::Prompt | HookTiming::Stop)
                && !request.is(HookPoint::ToolResult)
                && !request.is(HookPoint::SessionEnd);
        match request.stage {
            _ if can_block && verdict.decision.blocks() => {
                let decision = if request.can_ask { verdict.decision } else { Decision::Deny };
                reply.block = verdict.reason().map(|reason| (decision, reason));
                reply.context.clone_from(&verdict.context);
            }
            // Context would keep the agent going, so a warning about a stop goes to the person.
            HookTiming::Stop | HookTiming::End => notices.extend(verdict.reason()),
            _ => reply.context = verdict.for_agent(),
        }
        if request.stage == HookTiming::After && verdict.output.is_some() {
            let mut response = request.response.clone();
            clean(&mut response);
            reply.response = Some(response);
        }
        reply.notice = (!notices.is_empty()).then(|| notices.join("\n"));
        let written = self.write(request, reply);
        written.as_object().is_some_and(|fields| !fields.is_empty()).then_some(written)
    }

    /// The reply when Snaffle itself has failed: it refuses a tool call, and never a prompt or a stop.
    pub fn fault(&'static self, payload: &[u8], event_name: Option<&str>, message: &str) -> Value {
        let mut request = self.read(payload, event_name).unwrap_or_else(|_| {
            let mut payload: Value = parse_json(payload).unwrap_or_default();
            let given = text(payload.at("hook_event_name"));
            let response = payload.get_mut("tool_response").map(Value::take).unwrap_or_default();
            let named = HookRequest::named(self, given, event_name).unwrap_or_default();
            HookRequest { response, ..named }
        });
        let mut verdict =
            Verdict { notices: vec![format!("Snaffle: {message}")], ..Verdict::default() };
        if request.stage == HookTiming::Before {
            request.name = self.before_tool().into();
            verdict.add_finding(Finding {
                rule: "snaffle/fault".into(),
                decision: Decision::Deny,
                message: format!("The call is refused because it could not be checked: {message}"),
                next: "Try once more. If it happens again, tell the person.".into(),
                ..Finding::default()
            });
        }
        if request.response.is_null() {
            request.response = WITHHELD.into();
        }
        verdict.output = Some(WITHHELD.to_owned());
        self.reply(&request, &verdict, &mut withhold).unwrap_or_else(|| serde_json::json!({}))
    }
}

/// Replaces all that a response says, and keeps its shape.
fn withhold(response: &mut Value) {
    match response {
        Value::String(text) if !text.is_empty() => *text = WITHHELD.to_owned(),
        Value::Array(items) => items.iter_mut().for_each(withhold),
        Value::Object(fields) => {
            let shown: Vec<_> = fields.keys().map(|key| !is_structural(key, fields)).collect();
            for (field, _) in fields.values_mut().zip(shown).filter(|(_, is_shown)| *is_shown) {
                withhold(field);
            }
        }
        _ => {}
    }
}

/// An object of the fields that have a value.
pub(crate) fn object<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

/// Claude Code's `hookSpecificOutput`, which other hosts have taken up too. `None` if no field has a value.
pub(crate) fn specific<const N: usize>(
    request: &HookRequest,
    fields: [(&str, Option<Value>); N],
) -> Option<Value> {
    let mut specific = object(fields);
    specific.as_object().filter(|fields| !fields.is_empty())?;
    specific.set("hookEventName", request.name.as_str());
    Some(specific)
}
