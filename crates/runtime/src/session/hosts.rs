//! Answers a coding agent's hook.

use serde_json::Value;
use snaffle_event::{Event, EventBody};
use snaffle_hosts::{HookRequest, Host};

use crate::{OpenCall, Runtime, Session};

impl Runtime {
    /// The reply to `request` in `host`'s dialect, or nothing if there is nothing to say.
    pub fn answer_hook(&self, host: &'static dyn Host, request: &HookRequest) -> Option<Value> {
        let event = request.event.as_ref()?;
        let stop = matches!(event.body, EventBody::Stop { .. })
            .then(|| Event { stop_cap: host.stop_cap(), ..event.clone() });
        let mut handled = self.judge(stop.as_ref().unwrap_or(event), None);
        if request.repeats_advice {
            handled = self.with_advice(event, handled);
            if let Some(advice) = &handled.advice {
                handled.verdict.add_context(advice);
            }
        }
        host.reply(request, &handled.verdict, &mut |response| {
            handled.cleaning.apply_within(response)
        })
    }
}

impl Session {
    /// As [`Runtime::answer_hook`], for a coding agent that works as this session's agent.
    ///
    /// `call` is what [`begin_hook`](Self::begin_hook) gave for the same request.
    pub fn answer_hook(
        &self,
        host: &'static dyn Host,
        mut request: HookRequest,
        call: Option<&OpenCall>,
    ) -> Option<Value> {
        if let Some(call) = call {
            return host.reply(&request, call.verdict(), &mut |_| ());
        }
        request.event = request.event.map(|event| self.standing_for(&event).event(event.body));
        self.runtime.answer_hook(host, &request)
    }

    /// Judges `request` if it is a tool call, which can then wait for a person before it is answered.
    pub fn begin_hook(&self, request: &HookRequest) -> Option<OpenCall> {
        let event = request.event.as_ref()?;
        let EventBody::ToolCall { id, tool, input } = &event.body else { return None };
        Some(self.standing_for(event).begin(tool, input.clone(), id.clone()))
    }

    fn standing_for(&self, event: &Event) -> Self {
        let agent = event.agent.as_ref().map_or_else(|| self.clone(), |child| self.child(child));
        agent.with(|own| {
            own.role = event.role.clone().or(own.role.take());
            own.cwd = event.cwd.clone().or(own.cwd.take());
            own.supplied.clone_from(&event.supplied);
        })
    }
}
