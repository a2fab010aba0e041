//! What the verdict says when Snaffle itself is at fault.

use snaffle_engine::{Cleaning, Observation, Observed};
use snaffle_event::{Decision, Event, Finding, HookPoint, Verdict, WITHHELD};
use snaffle_policy::{Escalation, Policy, Profile};

use crate::policies::Broken;
use crate::{Error, Handled};

fn object(verdict: &mut Verdict, rule: &str, decision: Decision, message: String, next: &str) {
    let rule = format!("snaffle/{rule}");
    let next = next.to_owned();
    verdict.add_finding(Finding { rule, decision, message, next, ..Finding::default() });
}

/// Reads go on during a fault, so that the agent can still look at what is wrong.
fn changes_things(observation: &Observation) -> bool {
    matches!(&observation.what, Observed::ToolCall(call) if !call.is_read_only())
}

/// The person is told at each event until the fault is mended, though not again at a call's result.
fn tell_person(verdict: &mut Verdict, observation: &Observation, notice: String) {
    if observation.hook_point() != HookPoint::ToolResult {
        verdict.notices.push(notice);
    }
}

/// A call that could not be judged is refused, and output that could not be scanned is withheld.
pub(crate) fn unjudged(event: &Event, error: &Error) -> Handled {
    let mut verdict = Verdict::default();
    let message = format!("The call cannot be checked: {error}.");
    let mut deny = |rule, next| object(&mut verdict, rule, Decision::Deny, message.clone(), next);
    match (event.body.hook_point(), error) {
        (_, Error::Input(_)) => deny("unreadable-call", "Send it again with that argument."),
        (HookPoint::ToolCall, Error::Identity(_)) => deny("identity", "Tell the person."),
        (HookPoint::ToolCall, _) => deny("fault", "Try once more, then tell the person."),
        (hook, _) => {
            verdict.output = (hook == HookPoint::ToolResult).then(|| WITHHELD.to_owned());
            verdict.notices.push(format!("Snaffle: {error}"));
        }
    }
    let cleaning = Cleaning { withholds: verdict.output.is_some(), ..Cleaning::default() };
    Handled { verdict, cleaning, fault: Some(error.to_string()), ..Handled::default() }
}

pub(crate) fn broken_policy(broken: &Broken, observation: &Observation, verdict: &mut Verdict) {
    let problem = &broken.problem;
    let consequence = if broken.has_last_good {
        "the last good policy stays in force"
    } else {
        "only reads are allowed"
    };
    let notice = format!("Snaffle: a policy file is broken, so {consequence}. {problem}");
    tell_person(verdict, observation, notice);
    if !broken.has_last_good && changes_things(observation) {
        let message =
            format!("A policy file is broken, and there is no earlier policy to use. {problem}");
        let next = "Ask the person to mend that file. Reading still works.";
        object(verdict, "broken-policy", Decision::Deny, message, next);
    }
}

pub(crate) fn no_ledger(
    error: &Error,
    profile: Profile,
    observation: &Observation,
    verdict: &mut Verdict,
) {
    let way_back = error.way_back().unwrap_or_default();
    tell_person(verdict, observation, format!("Snaffle: {error}. To go on, {way_back}."));
    if changes_things(observation) {
        let decision = if profile == Profile::Audit { Decision::Warn } else { Decision::Deny };
        let next = format!("Ask the person to {way_back}. Reading still works.");
        let message = format!("This call cannot be recorded: {error}.");
        object(verdict, "ledger-unavailable", decision, message, &next);
    }
}

pub(crate) fn withheld(withheld: &[String]) -> Option<String> {
    let list = (!withheld.is_empty()).then(|| withheld.join("; "))?;
    Some(format!(
        "Snaffle: part of this project's policy is not trusted yet, and is ignored: {list}. Run `snaffle trust` to apply it."
    ))
}

pub(crate) fn waiting(loosenings: &[String]) -> Option<String> {
    const SHOWN: usize = 6;
    if loosenings.is_empty() {
        return None;
    }
    let mut list = loosenings[..loosenings.len().min(SHOWN)].join("; ");
    if loosenings.len() > SHOWN {
        list = format!("{list}; and {} more", loosenings.len() - SHOWN);
    }
    Some(format!(
        "Snaffle: the policy's files changed during an agent's call. What that would loosen waits for you: {list}. Look at the change, and run `snaffle trust` to accept it."
    ))
}

/// Any name is accepted as a role, so a misspelt one would silently escape the limits of the role that was meant.
pub(crate) fn mistyped_role(observation: &Observation, policy: &Policy) -> Option<String> {
    let role = observation.role.as_ref().filter(|role| !policy.roles.contains(role))?;
    // Hosts have their own names for children, such as `Plan`.
    let is_hosts = observation.parent.is_some() && role.starts_with(char::is_uppercase);
    let hint = snaffle_data::did_you_mean(role, policy.roles.iter().map(String::as_str));
    (!is_hosts && !hint.is_empty())
        .then(|| format!("Snaffle: the policy has no role `{role}`{hint}"))
}

pub(crate) fn no_webhook(policy: &Policy) -> Option<String> {
    let is_wanted = policy.watches.iter().any(|watch| watch.then.contains(&Escalation::Webhook));
    is_wanted.then(|| "Snaffle: a watch calls a webhook, and runtime.yaml names none.".to_owned())
}
