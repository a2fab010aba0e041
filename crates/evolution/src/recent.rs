//! Violations and incidents, from their records.

use serde::Serialize;
use snaffle_engine::{Note, Observation, Observed, Record};
use snaffle_event::text::one_line;
use snaffle_event::{EffectKind, Finding, Position, path};
use snaffle_rootcause::Trace;

use crate::Stored;
use crate::period::moment;

/// One finding, with the action that drew it.
#[derive(Debug, Clone, Serialize)]
pub struct RecentViolation {
    /// When, in UTC.
    pub time: String,
    /// The session's id.
    pub session: String,
    /// The event's place in it, from 0.
    pub index: u64,
    /// The project's folder.
    pub project: String,
    /// What the agent did, on one line.
    pub action: String,
    /// The objection.
    #[serde(flatten)]
    pub finding: Finding,
}

/// One failure, traced.
#[derive(Debug, Clone, Serialize)]
pub struct RecentIncident {
    /// When, in UTC.
    pub time: String,
    /// The session's id.
    pub session: String,
    /// The event's place in it, from 0.
    pub index: u64,
    /// The five levels.
    pub trace: Trace,
}

impl RecentViolation {
    /// The findings of the record at `position` in its session.
    pub fn of(record: &Record, position: Position) -> impl Iterator<Item = Self> {
        let observation = &record.observation;
        record.judgement.verdict.findings.iter().map(move |finding| Self {
            time: moment(observation.time),
            session: observation.session.clone(),
            index: position.index(),
            project: observation.project().to_owned(),
            action: action(observation),
            finding: finding.clone(),
        })
    }
}

impl RecentIncident {
    /// The incident that a record opens, if it does.
    pub fn of(Stored { record, position, .. }: &Stored) -> Option<Self> {
        let trace = record.judgement.notes.iter().find_map(|note| match note {
            Note::IncidentOpened { trace, .. } => Some((**trace).clone()),
            _ => None,
        })?;
        let time = moment(record.observation.time);
        let session = record.observation.session.clone();
        Some(Self { time, session, index: position.index(), trace })
    }
}

/// What the agent did, on one line.
pub fn action(observation: &Observation) -> String {
    let text = match (observation.call(), &observation.what) {
        (Some(call), _) if call.summary() != call.tool => call.summary().to_owned(),
        (Some(call), _) => {
            let effect = call.effects.first();
            let file = effect.and_then(|effect| effect.path.as_deref());
            let file = file.map(|file| path::display(&observation.root, file));
            let unless_write = effect.filter(|effect| effect.kind != EffectKind::Write);
            let text = unless_write.and_then(|effect| effect.text.as_deref());
            let has_input = call.input.as_object().is_some_and(|fields| !fields.is_empty());
            let input = (file.or(text).is_none() && has_input).then(|| call.input.to_string());
            let parts = [Some(&*call.tool), text, file, input.as_deref()];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
        (_, Observed::Approval(answer)) => {
            let verb = if answer.refused { "refused" } else { "granted" };
            format!("{} {verb} request {}", answer.by, answer.request)
        }
        (_, Observed::Review(review)) => {
            let mark = if review.is_wrong { "wrong" } else { "not wrong" };
            format!("{} marked {} {mark}", review.by, review.rule)
        }
        (_, Observed::Directive(directive)) => directive.summary(),
        (_, Observed::Tick) => "a watch fell due".to_owned(),
        (_, Observed::ModelCall { tokens }) => format!("model_call: {tokens} tokens"),
        (_, Observed::Custom { name, .. }) => format!("{}: {name}", observation.hook_point()),
        (_, Observed::PhaseStart { phase } | Observed::PhaseEnd { phase }) => {
            format!("{}: {phase}", observation.hook_point())
        }
        _ if observation.text().is_empty() => observation.hook_point().to_string(),
        _ => format!("{}: {}", observation.hook_point(), observation.text()),
    };
    one_line(&text, 140)
}
