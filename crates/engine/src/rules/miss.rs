//! Why a rule did not fire, for `snaffle explain`.

use std::fmt;

use serde::Serialize;
use snaffle_event::RuleId;

/// Why a rule did not fire.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "reason", content = "key", rename_all = "snake_case")]
pub enum Miss {
    /// Its methodology has not woken.
    Asleep,
    /// Its principle does not apply to the agent's role.
    Exempt,
    /// This key of its `match` does not fit.
    Match(&'static str),
    /// Its `match` fits, and its script said no.
    Script,
    /// The policy makes an exception for this.
    Excepted,
    /// A person has approved this rule and target for the session.
    Approved,
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Asleep => f.write_str("its methodology is asleep"),
            Self::Exempt => f.write_str("its principle does not apply to this role"),
            Self::Match(key) => write!(f, "`{key}` does not fit"),
            Self::Script => f.write_str("its script says no"),
            Self::Excepted => f.write_str("the policy makes an exception"),
            Self::Approved => f.write_str("a person has approved it"),
        }
    }
}

/// One rule, tried on one event.
#[derive(Debug, Clone, Serialize)]
pub struct RuleTrial {
    /// The rule.
    pub rule: RuleId,
    /// Why it did not fire, if it did not.
    pub miss: Option<Miss>,
}

impl RuleTrial {
    /// Whether the rule is awake, and about the programs, tools or effects that the event has.
    pub fn is_relevant(&self) -> bool {
        const ELSEWHERE: [&str; 8] =
            ["effect", "program", "tool", "role", "is", "while", "phase", "profile"];
        match self.miss {
            Some(Miss::Asleep) => false,
            Some(Miss::Match(key)) => !ELSEWHERE.contains(&key),
            _ => true,
        }
    }
}
