//! Follows each finding to what came next: did the agent correct itself, repeat it, or get a person's leave?

use serde::{Deserialize, Serialize};
use snaffle_event::{Decision, HookPoint, RuleId};

use crate::approvals::REQUEST_LIFE;
use crate::record::{EventRef, FindingOutcome, Note, Observed, Position, Review, Status};
use crate::store::{Collection, Key, Row, push_bounded};
use crate::turn::Turn;

/// The findings whose outcome is still to come.
const FOLLOWING: Key<Vec<Followed>> = Key::shared(Row::Following);
/// By position and rule. They are kept for good, since a person may mark a finding at any time.
const OUTCOMES: Collection<StoredOutcome> = Collection::named(".outcomes");

/// How many more events of the same type, without the finding, show that the agent has corrected itself.
const CHANCES: u32 = 5;
const MAX_FOLLOWED: usize = 32;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Followed {
    rule: RuleId,
    #[serde(rename = "stamp")]
    event: EventRef,
    hook: HookPoint,
    decision: Decision,
    /// The identity of its call, and the position at which that was last sent.
    call: Option<(u64, Position)>,
    request: Option<String>,
    /// How many more events of its type the agent has had.
    chances: u32,
    has_outcome: bool,
    /// A failure has followed it.
    has_foretold: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredOutcome {
    observed: FindingOutcome,
    is_wrong: bool,
}

impl StoredOutcome {
    fn current(&self) -> FindingOutcome {
        if self.is_wrong { FindingOutcome::Wrong } else { self.observed }
    }
}

pub(crate) fn commit(turn: &mut Turn) {
    if let Observed::Review(Review { rule, finding, is_wrong, .. }) = &turn.observation().what {
        return update(turn, rule, finding, |stored| stored.is_wrong = *is_wrong);
    }
    if !turn.get(FOLLOWING).is_empty() {
        let mut following = std::mem::take(turn.edit(FOLLOWING));
        following.retain_mut(|followed| follow(turn, followed));
        *turn.edit(FOLLOWING) = following;
    }
    for followed in new_findings(turn) {
        push_bounded(turn.edit(FOLLOWING), followed, MAX_FOLLOWED);
    }
}

/// Says whether there is more to learn about the finding.
fn follow(turn: &mut Turn, followed: &mut Followed) -> bool {
    use FindingOutcome::{Corrected, Overridden, Repeated};
    let observation = turn.observation();
    let verdict = turn.verdict();
    let is_own = followed.event.agent == observation.agent;
    let is_ask = followed.decision == Decision::Ask;
    let (identity, sent_at) = followed.call.unzip();
    let same_call = observation.call().filter(|call| is_own && Some(call.identity) == identity);
    let is_resumed = same_call.is_some_and(|call| call.resumes);
    let its_result = observation.outcome().filter(|result| Some(result.called_at) == sent_at);
    let fires = is_own && verdict.findings.iter().any(|finding| followed.rule == finding.rule);
    let has_stopped =
        is_own && observation.hook_point() == HookPoint::Stop && !verdict.decision.blocks();
    followed.chances += u32::from(is_own && observation.hook_point() == followed.hook);
    if is_resumed && is_ask {
        followed.call = identity.zip(Some(turn.state.position()));
    }

    let outcome = match &observation.what {
        Observed::Approval(answer)
            if is_ask && followed.request.as_ref() == Some(&answer.request) =>
        {
            Some(if answer.refused { Corrected } else { Overridden })
        }
        _ if its_result.is_some() && is_ask => Some(Overridden),
        // Nobody can lift a denial, so this one was not enforced.
        _ if its_result.is_some() && followed.decision.blocks() => return false,
        // The agent has not been told of a shadow finding.
        _ if followed.decision == Decision::Allow => None,
        // Only a person settles an `ask`, and another call may be waiting beside this one.
        _ if is_ask => (fires && same_call.is_some() && !is_resumed).then_some(Repeated),
        _ if fires => Some(Repeated),
        _ => (!followed.has_foretold && (has_stopped || followed.chances >= CHANCES))
            .then_some(Corrected),
    };
    if let Some(outcome) = outcome
        && !followed.has_outcome
    {
        followed.has_outcome = true;
        update(turn, &followed.rule, &followed.event, |stored| stored.observed = outcome);
    }

    let may_foretell = followed.hook == HookPoint::ToolCall
        && !followed.decision.blocks()
        && !followed.has_foretold;
    let has_failed =
        observation.outcome().is_some_and(|result| result.checks.contains(&Status::Failed))
            || its_result.is_some_and(|result| result.failure.is_some());
    if may_foretell && is_own && has_failed && followed.chances <= CHANCES {
        followed.has_foretold = true;
        turn.note(Note::Foretold { rule: followed.rule.clone(), finding: followed.event.clone() });
    }
    if is_ask {
        !followed.has_outcome && observation.time - followed.event.time < REQUEST_LIFE
    } else {
        followed.chances <= CHANCES && !has_stopped && (may_foretell || !followed.has_outcome)
    }
}

fn update(
    turn: &mut Turn,
    rule: &RuleId,
    finding: &EventRef,
    change: impl FnOnce(&mut StoredOutcome),
) {
    let key = format!("{} {rule}", finding.at);
    let mut stored = OUTCOMES.get(turn.state, &key).unwrap_or_default();
    let was = stored.current();
    change(&mut stored);
    OUTCOMES.set(turn.state, &key, &stored);
    let now = stored.current();
    if now != was {
        turn.note(Note::Outcome { rule: rule.clone(), finding: finding.clone(), was, now });
    }
}

fn new_findings(turn: &Turn) -> Vec<Followed> {
    let observation = turn.observation();
    let verdict = turn.verdict();
    let at = turn.state.position();
    let call = match &observation.what {
        Observed::ToolCall(call) => Some((call.identity, at)),
        _ => None,
    };
    let new = observation.new_findings(verdict).map(|finding| Followed {
        rule: finding.rule_id(),
        event: EventRef::of(observation, at),
        hook: observation.hook_point(),
        decision: if observation.unguarded { Decision::Allow } else { finding.decision },
        call,
        request: verdict.request.clone(),
        chances: 0,
        has_outcome: false,
        has_foretold: false,
    });
    // Nobody is asked about a call that is denied.
    new.filter(|new| new.decision != Decision::Ask || verdict.decision == Decision::Ask).collect()
}
