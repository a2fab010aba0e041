//! A goal: what it has used, whether it is getting anywhere, and how it ends.

use serde::{Deserialize, Serialize};
use snaffle_event::text::fingerprint;
use snaffle_event::{Effect, EffectKind, is_default};

use crate::record::{Ending, GoalStatus};
use crate::state::push_bounded;
use crate::{Aim, CallOutcome, Status};

const DEFAULT_CONTINUATIONS: u32 = 50;
/// Calls in a row that bring nothing new.
pub(crate) const MAX_STALLED_CALLS: u32 = 30;
/// Stops in a row with nothing new in between.
const MAX_IDLE_STOPS: u32 = 3;
const MAX_SEEN: usize = 256;

/// An objective that lasts across turns.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Goal {
    /// What was asked for.
    pub aim: Aim,
    /// Whether it is being worked on.
    pub status: GoalStatus,
    /// Why not.
    pub ending: Option<Ending>,
    /// The same in words.
    pub why: String,
    /// The tokens used since it was set or resumed.
    pub tokens: u64,
    /// The calls.
    pub calls: u64,
    /// The continuations.
    pub continued: u32,
    /// When it was set or resumed, in milliseconds since the Unix epoch.
    pub since: i64,
    /// The position in the session at which it ended.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ended_at: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stalled_calls: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) idle_stops: u32,
    /// Fingerprints of what the calls have brought, the latest last.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) seen: Vec<u32>,
}

impl Goal {
    pub(crate) fn new(aim: Aim, since: i64) -> Self {
        Self { aim, since, ..Self::default() }
    }

    /// How many continuations it may have.
    pub fn continuations(&self) -> u32 {
        self.aim.continuations.unwrap_or(DEFAULT_CONTINUATIONS)
    }

    pub(crate) fn count(&mut self, outcome: &CallOutcome) {
        self.calls += 1;
        let effects = &outcome.call.effects;
        let news: Vec<_> = effects
            .iter()
            .filter_map(|effect| gain(effect, outcome))
            .filter(|gain| !self.seen.contains(gain))
            .collect();
        if !news.is_empty() {
            (self.stalled_calls, self.idle_stops) = (0, 0);
        } else if effects.iter().all(|effect| effect.program.as_deref() != Some("sleep")) {
            self.stalled_calls += 1;
        }
        news.into_iter().for_each(|gain| push_bounded(&mut self.seen, gain, MAX_SEEN));
    }

    /// The limit that it has reached. `step` is the tokens of this event's call of the model.
    pub(crate) fn limit_reached(&self, step: u64, now: i64) -> Option<(Ending, String)> {
        let used =
            [self.tokens, self.calls, (now - self.since).max(0).unsigned_abs() / 60_000, step];
        if let Some((name, _, limit)) =
            self.aim.budget.against(used).find(|(_, used, limit)| used >= limit)
        {
            Some((Ending::Budget, format!("its budget of {limit} {name} is used up")))
        } else if self.stalled_calls >= MAX_STALLED_CALLS {
            Some((
                Ending::NoProgress,
                format!("{MAX_STALLED_CALLS} calls in a row have brought nothing new"),
            ))
        } else {
            None
        }
    }

    /// Why a stop gets no continuation.
    pub(crate) fn last_stop(&self) -> Option<(Ending, String)> {
        if self.continued >= self.continuations() {
            Some((
                Ending::Budget,
                format!("its {} continuations are used up", self.continuations()),
            ))
        } else {
            (self.idle_stops > MAX_IDLE_STOPS).then(|| {
                (
                    Ending::NoProgress,
                    format!("{MAX_IDLE_STOPS} continuations in a row have brought nothing new"),
                )
            })
        }
    }
}

impl std::fmt::Display for Goal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({}", self.aim.objective, self.status)?;
        self.ending.iter().try_for_each(|ending| write!(f, ", by {ending}: {}", self.why))?;
        f.write_str(")")
    }
}

/// What an effect brings: a file in a new state, a thing not looked at before, or a check with a new result.
///
/// Going back and forth, reading again, and rewording a command that does nothing bring the same as before.
fn gain(effect: &Effect, outcome: &CallOutcome) -> Option<u32> {
    let (place, text) =
        (effect.path.as_deref().unwrap_or_default(), effect.text.as_deref().unwrap_or_default());
    let detail = match effect.kind {
        EffectKind::Exec if effect.check.is_some() => {
            format!(
                "{} {}",
                effect.target(),
                outcome.failure.as_ref().map_or("", |failure| &failure.signature)
            )
        }
        _ if outcome.status == Status::Failed
            || (effect.kind == EffectKind::Exec && effect.understood) =>
        {
            return None;
        }
        EffectKind::Exec => effect.target(),
        EffectKind::Write => effect
            .stamp
            .map_or_else(|| format!("{:?} {text}", effect.edit.swap), |stamp| stamp.to_string()),
        EffectKind::Read if effect.path.is_some() => format!("{:?}", effect.lines),
        _ if effect.path.is_some() => text.to_owned(),
        _ => outcome.call.identity.to_string(),
    };
    Some((fingerprint([effect.kind.name(), place, &detail]) >> 32) as u32)
}
