//! `match`: what an event must be like for a rule to be tried, said without a script.

use serde::{Deserialize, Serialize};
use snaffle_data::List;
use snaffle_event::{EffectKind, FileKind, Place, Trait, WriteMode, named_enum};

use crate::Profile;
use crate::constitution::RoleBases;
use crate::spelling::{self, Spelling};

named_enum! {
    /// Something that is so of a session for a while.
    pub enum Situation {
        /// A failed check gates the agent.
        Incident = "incident",
        /// None does.
        NoIncident = "no_incident",
        /// That check still fails after a fix.
        Unfixed = "unfixed",
        /// The call repeats one that failed, and nothing has changed since.
        Retrying = "retrying",
        /// This failure opens an incident, and the project has a diagnosis of it.
        Recalling = "recalling",
        /// The call has given the same result several times, and nothing has changed.
        Looping = "looping",
        /// The session has used most of a budget.
        LowBudget = "low_budget",
        /// The policy or the goal declares a `scope`.
        Scoped = "scoped",
        /// The project's instructions and skills have just been looked up, and it has some.
        Briefing = "briefing",
        /// A call may or may not have taken effect.
        InDoubt = "in_doubt",
        /// The call starts a child, or is made by one, for which the cap on children leaves no room.
        Crowded = "crowded",
        /// The result is over the cap on its size.
        Oversized = "oversized",
        /// One of the policy's `checks` has failed.
        CheckFailed = "check_failed",
        /// A person, or a watch, has paused the session.
        Paused = "paused",
        /// The event asks for another phase.
        Moving = "moving",
        /// The session has an active goal.
        Pursuing = "pursuing",
        /// Its latest calls have brought that goal nothing new.
        Stalling = "stalling",
        /// A budget or a lack of progress has ended the goal, and no person has spoken since.
        WrappingUp = "wrapping_up",
        /// The session has a plan, or the event is about one.
        Planned = "planned",
        /// The profile is `strict`, or the session has a plan or an active goal.
        Rigorous = "rigorous",
        /// The event states an audit of a plan.
        Auditing = "auditing",
        /// The agent has lost its context, or its phase, goal or plan has changed behind its back.
        Unbriefed = "unbriefed",
        /// The methodology has something in the session's `state`.
        Remembering = "remembering",
    }
}

/// Every key given must hold, and a list of values means any of them, except under `is` and `while`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// The tool's name, as a glob.
    pub tool: List<String>,
    /// Tools that are left out.
    pub except_tool: List<String>,
    /// The agent's role.
    pub role: List<String>,
    /// Roles that are left out.
    pub except_role: List<String>,
    /// The policy's profile.
    pub profile: List<Profile>,
    /// The session's phase, as `phase` or `workflow/phase`.
    pub phase: List<String>,
    /// Situations that the session must all be in.
    #[serde(rename = "while")]
    pub situation: List<Situation>,
    /// Text that the call's arguments, or the event's text, hold.
    pub contains: List<String>,
    /// Whether a result is a failure, of the call or of one of its checks.
    pub failed: Option<bool>,
    /// Whether a result's output holds a credential.
    pub secrets: Option<bool>,
    /// A size in bytes that a result's output is over.
    pub output_over: Option<usize>,
    /// The kind of effect. This key and the rest must all hold for one and the same effect.
    pub effect: List<EffectKind>,
    /// The program, with any leading operands, as globs: `git`, or `aws * delete-*`.
    pub program: List<String>,
    /// Programs that leave the effect out.
    pub except_program: List<String>,
    /// An option that the program is given.
    pub flag: List<String>,
    /// Options that leave the effect out.
    pub except_flag: List<String>,
    /// The path, as a glob.
    pub path: List<String>,
    /// Paths that are left out.
    pub except_path: List<String>,
    /// Where the path lies.
    pub place: List<Place>,
    /// What sort of file the path names.
    pub file: List<FileKind>,
    /// How a write treats the old contents.
    pub mode: List<WriteMode>,
    /// The host contacted, as a glob. A name also stands for the hosts below it.
    pub host: List<String>,
    /// Hosts that are left out.
    pub except_host: List<String>,
    /// Traits that the effect must all have.
    pub is: List<Trait>,
    /// Traits of which it must have none.
    pub not: List<Trait>,
}

impl Filter {
    /// Whether it speaks of an effect, and not only of the event.
    pub fn selects_effects(&self) -> bool {
        let texts = [
            &self.program, &self.except_program, &self.flag, &self.except_flag, &self.path,
            &self.except_path, &self.host, &self.except_host,
        ];
        let others = [
            self.effect.len(),
            self.place.len(),
            self.file.len(),
            self.mode.len(),
            self.is.len(),
            self.not.len(),
        ];
        texts.iter().any(|values| !values.is_empty()) || others.iter().any(|&values| values > 0)
    }

    /// Whether only a tool's result can fit it.
    pub(crate) fn selects_results(&self) -> bool {
        self.failed == Some(true) || self.secrets == Some(true) || self.output_over.is_some()
    }

    /// Whether only a tool's call or result can fit it.
    pub(crate) fn selects_calls(&self) -> bool {
        self.selects_effects() || !self.tool.is_empty() || self.selects_results()
    }

    /// Brings its names into the form that is matched. An error has the key that is wrong.
    pub(crate) fn respell(&mut self) -> Result<(), (&'static str, String)> {
        let lists: [(_, _, Spelling); 10] = [
            ("tool", &mut self.tool, spelling::tool),
            ("except_tool", &mut self.except_tool, spelling::tool),
            ("program", &mut self.program, spelling::program),
            ("except_program", &mut self.except_program, spelling::program),
            ("flag", &mut self.flag, spelling::flag),
            ("except_flag", &mut self.except_flag, spelling::flag),
            ("path", &mut self.path, spelling::path),
            ("except_path", &mut self.except_path, spelling::path),
            ("host", &mut self.host, spelling::host),
            ("except_host", &mut self.except_host, spelling::host),
        ];
        lists.into_iter().try_for_each(|(key, list, spelling)| {
            spelling::respell(list, spelling).map_err(|(_, why)| (key, why))
        })
    }

    /// Lets each of the users' roles stand wherever the role that it is like does.
    pub(crate) fn with_roles(mut self, bases: &RoleBases) -> Self {
        for roles in [&mut self.role, &mut self.except_role] {
            let alike = bases.iter().filter(|(_, like)| roles.has(like));
            let alike: Vec<_> = alike.map(|(role, _)| role.clone()).collect();
            roles.0.extend(alike);
        }
        self
    }

    /// Fills in the kind of effect where the other keys leave no doubt.
    pub(crate) fn with_implied_effect(mut self) -> Self {
        if self.effect.is_empty() && !(self.host.is_empty() && self.except_host.is_empty()) {
            self.effect = List(vec![EffectKind::Network]);
        }
        // Only an `exec` has arguments, so that is what a bare program means.
        if self.effect.is_empty()
            && !self.program.is_empty()
            && self.path.is_empty()
            && self.mode.is_empty()
        {
            self.effect = List(vec![EffectKind::Exec]);
        }
        self
    }
}
