//! Follows each finding to what came next.

use serde::{Deserialize, Serialize};
use snaffle_event::{Decision, HookPoint};

use super::Turn;
use crate::state::{Followed, push_bounded};
use crate::{EventRef, FindingOutcome, Note, Observation, Observed, REQUEST_LIFE, Review, Status};

/// How many more events of the same type show that an agent has taken a finding to heart.
const CHANCES: u32 = 5;
const MAX_FOLLOWED: usize = 32;

/// What is known of one finding for good, since a person may mark it at any time.
#[derive(Default, Serialize, Deserialize)]
struct Known {
    observed: FindingOutcome,
    is_wrong: bool,
}

impl Known {
    fn fate(&self) -> FindingOutcome {
        if self.is_wrong { FindingOutcome::Wrong } else { self.observed }
    }
}

pub(crate) fn settle(turn: &mut Turn) {
    if let Observed::Review(Review { rule, finding, is_wrong, .. }) = &turn.observation().what {
        return update(turn, rule, finding, |known| known.is_wrong = *is_wrong);
    }
    if !turn.state.get(crate::state::FOLLOWING).0.is_empty() {
        let mut following = std::mem::take(&mut turn.state_mut().edit(crate::state::FOLLOWING).0);
        following.retain_mut(|followed| follow(turn, followed));
        turn.state_mut().edit(crate::state::FOLLOWING).0 = following;
    }
    begin(turn);
}

/// Says whether there is more to learn about the finding.
fn follow(turn: &mut Turn, followed: &mut Followed) -> bool {
    let (observation, verdict, at) = (turn.observation(), turn.verdict(), turn.state.position());
    let is_own = followed.stamp.agent == observation.agent;
    let (is_ask, is_shadow) =
        (followed.decision == Decision::Ask, followed.decision == Decision::Allow);
    let call = observation
        .call()
        .filter(|call| is_own && followed.call.is_some_and(|(own, _)| own == call.identity));
    let is_resumed = call.is_some_and(|call| call.resumes);
    let is_its_result = observation
        .outcome()
        .zip(followed.call)
        .is_some_and(|(result, (_, sent))| result.called_at == sent);
    let fires = is_own && verdict.findings.iter().any(|finding| finding.rule == followed.rule);
    let has_stopped =
        is_own && observation.hook_point() == HookPoint::Stop && !verdict.decision.blocks();
    followed.chances += u32::from(is_own && observation.hook_point() == followed.hook);
    if is_resumed && is_ask {
        followed.call = call.map(|call| (call.identity, at));
    }

    let fate = match &observation.what {
        Observed::Approval(answer)
            if is_ask && followed.request.as_ref() == Some(&answer.request) =>
        {
            Some(if answer.refused {
                FindingOutcome::Corrected
            } else {
                FindingOutcome::Overridden
            })
        }
        _ if is_its_result && is_ask => Some(FindingOutcome::Overridden),
        // Nobody can lift a denial, so this one was not enforced.
        _ if is_its_result && followed.decision.blocks() => return false,
        // The agent has not been told.
        _ if is_shadow => None,
        // Only a person settles an `ask`, and another call may be waiting beside this one.
        _ if is_ask => (fires && call.is_some() && !is_resumed).then_some(FindingOutcome::Repeated),
        _ if fires => Some(FindingOutcome::Repeated),
        _ => (!followed.has_foretold && (has_stopped || followed.chances >= CHANCES))
            .then_some(FindingOutcome::Corrected),
    };
    if let Some(fate) = fate.filter(|_| !followed.has_outcome) {
        followed.has_outcome = true;
        update(turn, &followed.rule, &followed.stamp, |known| known.observed = fate);
    }

    let may_foretell = followed.hook == HookPoint::ToolCall
        && !followed.decision.blocks()
        && !followed.has_foretold;
    if may_foretell
        && is_own
        && followed.chances <= CHANCES
        && shows_failure(observation, is_its_result)
    {
        followed.has_foretold = true;
        turn.note(Note::Foretold { rule: followed.rule.clone(), finding: followed.stamp.clone() });
    }
    match is_ask {
        true => !followed.has_outcome && observation.time - followed.stamp.time < REQUEST_LIFE,
        false => {
            followed.chances <= CHANCES && !has_stopped && (may_foretell || !followed.has_outcome)
        }
    }
}

/// Whether a check has failed, or the very call that was warned about.
fn shows_failure(observation: &Observation, is_its_result: bool) -> bool {
    let result = observation.outcome();
    result.is_some_and(|result| {
        result.checks.contains(&Status::Failed) || (is_its_result && result.failure.is_some())
    })
}

fn update(turn: &mut Turn, rule: &str, finding: &EventRef, change: impl FnOnce(&mut Known)) {
    let (scope, key) = (".outcomes", format!("{} {rule}", finding.at));
    let mut known: Known = turn.state.keyed.get(scope, &key).ok().flatten().unwrap_or_default();
    let was = known.fate();
    change(&mut known);
    turn.state.keyed.put(scope, &key, Some(&known));
    if known.fate() != was {
        turn.note(Note::Outcome {
            rule: rule.to_owned(),
            finding: finding.clone(),
            was,
            now: known.fate(),
        });
    }
}

/// Starts to follow the event's own findings, and adds it to the session's figures.
fn begin(turn: &mut Turn) {
    let (observation, at, hook) =
        (turn.observation(), turn.state.position(), turn.observation.hook_point());
    let verdict = turn.verdict();
    let new = observation.new_findings(verdict).map(|finding| Followed {
        rule: finding.rule.clone(),
        stamp: EventRef::of(observation, at),
        hook,
        decision: if observation.unguarded { Decision::Allow } else { finding.decision },
        call: observation
            .call()
            .filter(|_| hook == HookPoint::ToolCall)
            .map(|call| (call.identity, at)),
        request: verdict.request.clone(),
        chances: 0,
        has_outcome: false,
        has_foretold: false,
    });
    let (new, decision): (Vec<_>, _) = (new.collect(), verdict.decision);
    // Nobody is asked about a call that is denied.
    for followed in
        new.into_iter().filter(|new| new.decision != Decision::Ask || decision == Decision::Ask)
    {
        push_bounded(&mut turn.state_mut().edit(crate::state::FOLLOWING).0, followed, MAX_FOLLOWED);
    }
}
