//! Answers a coding agent's hook.

use serde_json::Value;
use snaffle_hosts::{Host, Request};

use super::{Handled, Runtime};

impl Runtime {
    /// The reply to `request` in `host`'s dialect, or nothing if there is nothing to say.
    pub fn answer_hook(&self, host: &'static dyn Host, request: &Request) -> Option<Value> {
        let event = request.event.as_ref()?;
        let Handled { mut verdict, mut cleaning, called_at } = self.judge(event, None);
        let call = called_at.filter(|_| request.repeats_advice);
        let call = call.and_then(|position| self.record(&event.session, position).ok()?);
        if let Some(advice) = call.and_then(|call| call.judgement.verdict.for_agent()) {
            verdict.add_context(&advice);
        }
        host.reply(request, &verdict, &mut |text| cleaning.apply(text))
    }
}
