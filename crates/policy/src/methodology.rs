//! Methodologies: when they wake, and what they say on waking.

use serde::{Deserialize, Serialize};
use snaffle_data::{List, MapOr, Packed, Step};
use snaffle_event::{EffectKind, HookPoint, named_enum};

use crate::constitution::RoleBases;
use crate::rule::{RememberFile, RuleFile};
use crate::{Filter, Profile, ScriptUses, Situation, spelling};

/// A methodology, without its rules.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Methodology {
    /// Its name, and the first half of its rules' ids.
    pub id: String,
    /// It wakes when any of these holds. With none, it is always awake.
    pub activate: Vec<Condition>,
    /// Once woken by an event, it stays awake until any of these holds.
    pub sleep: Vec<Condition>,
    /// Its guidance waits until one of its rules fires.
    pub quiet: bool,
    /// A heading for people.
    pub title: Packed<String>,
    /// What the agent is told on waking, in its frame.
    pub guidance: Packed<String>,
    /// The least trusted of those who wrote its scripts, which decides how much work they may do.
    pub author: Author,
}

/// Who wrote a part of the policy, from the most trusted to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Author {
    /// It is built in.
    Snaffle,
    /// The user, or a project that they trust.
    Trusted,
    /// Any other project.
    Untrusted,
}

/// A condition for waking. All of it must hold.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Condition {
    /// The types of event.
    pub hooks: List<HookPoint>,
    /// What the event must be like.
    pub filter: Packed<Filter>,
    /// Rhai that decides, once the rest holds.
    pub when: Option<String>,
    /// Whether it is tried on each effect in turn, or once for the event.
    pub per_effect: bool,
    /// It is about the session, and so goes on holding from one event to the next.
    pub is_standing: bool,
}

named_enum! {
    /// How guidance makes its case.
    pub(crate) enum Frame {
        /// It is a requirement.
        Authority = "authority",
        /// The agent is asked to take it on, and to say when it cannot keep to it.
        Commitment = "commitment",
        /// It is how good engineers work.
        SocialProof = "social_proof",
    }
}

/// A condition as written, with the commonest keys of `match` beside it. A list of values means any of them.
#[derive(Debug, Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ConditionFile {
    /// `true` holds for every event.
    always: Option<bool>,
    /// The type of event.
    hook: List<HookPoint>,
    /// The tool's name, as a glob.
    tool: List<String>,
    /// One of the call's effects.
    effect: List<EffectKind>,
    /// The agent's role.
    role: List<String>,
    /// The session's phase.
    phase: List<String>,
    /// The policy's profile.
    profile: List<Profile>,
    /// Whether the agent has an open incident.
    incident: Option<bool>,
    /// Anything that a rule can `match`.
    #[serde(rename = "match")]
    filter: Filter,
    /// A Rhai expression.
    when: Option<String>,
}

impl ConditionFile {
    fn compile(self, bases: &RoleBases) -> Condition {
        let mut filter = self.filter;
        filter.tool.0.extend(self.tool.0);
        filter.effect.0.extend(self.effect.0);
        filter.role.0.extend(self.role.0);
        filter.phase.0.extend(self.phase.0);
        filter.profile.0.extend(self.profile.0);
        if let Some(is_open) = self.incident {
            let situation = if is_open { Situation::Incident } else { Situation::NoIncident };
            filter.situation.0.push(situation);
        }
        let when = if self.always == Some(false) { Some("false".into()) } else { self.when };
        let filter = filter.with_implied_effect().with_roles(bases);
        let is_standing = self.hook.is_empty()
            && when.is_none()
            && !filter.selects_calls()
            && filter.contains.is_empty();
        let per_effect = filter.selects_effects() || ScriptUses::of(when.as_deref()).effect;
        Condition { hooks: self.hook, filter: filter.into(), when, per_effect, is_standing }
    }
}

/// The conditions that need no value, written as one word.
#[derive(Debug, Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shorthand {
    Always,
    Incident,
}

type Conditions = List<MapOr<ConditionFile, Shorthand>>;

/// A way of working: when it applies, what the agent is told, and the rules that hold it to that.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MethodologyFile {
    /// Its name. A file with the id of an earlier methodology replaces it.
    pub(crate) id: String,
    /// Adds to the earlier methodology of this id, and replaces only the rules and keys given here.
    #[serde(default)]
    pub(crate) extend: bool,
    /// A heading for people.
    pub(crate) title: Option<String>,
    /// The principles that it enforces.
    #[serde(default)]
    pub(crate) principles: List<String>,
    /// When it wakes. A list means any of them, and with none it is always awake.
    #[serde(default)]
    activate: Conditions,
    /// When it goes back to sleep, after an event has woken it.
    #[serde(default)]
    sleep: Conditions,
    /// What the agent is told on waking.
    guidance: Option<String>,
    /// The guidance is kept back until one of its rules fires.
    pub(crate) quiet: Option<bool>,
    /// How the guidance makes its case.
    frame: Option<Frame>,
    /// Rules that deny.
    #[serde(default)]
    pub(crate) anti_patterns: List<RuleFile>,
    /// Rules that warn.
    #[serde(default)]
    pub(crate) red_flags: List<RuleFile>,
    /// Rules that only inform, and count as no violation.
    #[serde(default)]
    pub(crate) reminders: List<RuleFile>,
    /// Scripts that keep what has happened in `state`.
    #[serde(default)]
    pub(crate) remember: List<RememberFile>,
}

impl MethodologyFile {
    /// The conditions under `activate`, and those under `sleep`.
    pub(crate) fn conditions(&self, bases: &RoleBases) -> [Vec<Condition>; 2] {
        let expand = |written: &MapOr<ConditionFile, Shorthand>| match written {
            MapOr::Map(condition) => condition.clone(),
            MapOr::Word(Shorthand::Always) => ConditionFile::default(),
            MapOr::Word(Shorthand::Incident) => {
                ConditionFile { incident: Some(true), ..ConditionFile::default() }
            }
        };
        [&self.activate, &self.sleep]
            .map(|list| list.iter().map(|written| expand(written).compile(bases)).collect())
    }

    /// Brings its conditions' names into the form that is matched. An error has the path of the value.
    pub(crate) fn respell(&mut self) -> Result<(), (Vec<Step<'static>>, String)> {
        for (list, conditions) in [("activate", &mut self.activate), ("sleep", &mut self.sleep)] {
            for (item, written) in conditions.0.iter_mut().enumerate() {
                let MapOr::Map(condition) = written else { continue };
                let path = |key| vec![Step::Key(list), Step::Item(item), Step::Key(key)];
                spelling::respell(&mut condition.tool, spelling::tool)
                    .map_err(|(_, why)| (path("tool"), why))?;
                condition.filter.respell().map_err(|(_, why)| (path("match"), why))?;
            }
        }
        Ok(())
    }

    pub(crate) fn framed_guidance(&self) -> String {
        let guidance = self.guidance.as_deref().unwrap_or_default().trim();
        match self.frame {
            _ if guidance.is_empty() => String::new(),
            Some(Frame::Authority) => format!("This is required. {guidance}"),
            Some(Frame::Commitment) => {
                format!("{guidance} Hold yourself to this, and say so if you cannot.")
            }
            Some(Frame::SocialProof) => format!("Experienced engineers work this way. {guidance}"),
            None => guidance.to_owned(),
        }
    }

    /// Takes on the keys that `more` gives. Its conditions wake it too.
    pub(crate) fn extend_with(&mut self, more: &Self) {
        if !self.activate.is_empty() {
            self.activate.0.extend_from_slice(&more.activate);
        }
        self.sleep.0.extend_from_slice(&more.sleep);
        self.title = more.title.clone().or(self.title.take());
        self.guidance = more.guidance.clone().or(self.guidance.take());
        self.frame = more.frame.or(self.frame);
        self.quiet = more.quiet.or(self.quiet);
    }
}
