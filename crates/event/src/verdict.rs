//! Snaffle's answer to an event.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{is_default, named_enum};

named_enum! {
    /// What should happen, from the mildest to the strictest.
    #[derive(Default)]
    pub enum Decision {
        /// Snaffle has no objection. The host's own permissions still apply.
        #[default]
        Allow = "allow",
        /// Go on, and tell the agent.
        Warn = "warn",
        /// Go on only if a person agrees.
        Ask = "ask",
        /// Do not go on.
        Deny = "deny",
    }
}

impl Decision {
    /// Whether the action must not simply go ahead.
    pub fn blocks(self) -> bool {
        self >= Self::Ask
    }
}

named_enum! {
    /// What the program that runs an agent can do about an error from its model.
    pub enum Remedy {
        /// Shorten the context, then try again.
        Compact = "compact",
        /// Wait, then try again.
        BackOff = "back_off",
        /// Use another provider or model.
        SwitchProvider = "switch_provider",
        /// Stop, and tell the person.
        HandBack = "hand_back",
    }
}

/// Advice on an `error` event.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Recovery {
    /// The class of the error.
    pub class: String,
    /// What to do now.
    pub action: Remedy,
    /// How many errors of this class have come in a row, from 1.
    pub attempt: u32,
    /// For `back_off`: how long to wait.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wait_seconds: Option<u32>,
}

/// Stands for the whole of a tool's output when Snaffle could not check it.
pub const WITHHELD: &str = "[withheld: Snaffle could not check this output]";

/// One rule's objection to one event.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    /// The rule's full id, `methodology/rule`.
    pub rule: String,
    /// The principle that the rule enforces, if it is bound to one.
    pub principle: Option<String>,
    /// What this finding asks for.
    pub decision: Decision,
    /// What is wrong.
    pub message: String,
    /// A next step that the policy allows.
    pub next: String,
    /// The decision that a shadow rule, or the `audit` profile, held back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub would: Option<Decision>,
    /// The command, path, host or tool that it is about, which a wider approval would cover.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<String>,
    /// The agent has had this rule's full text before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeated: bool,
}

impl Finding {
    /// Its rule. The field is plain text, since an embedder's hook may name any.
    pub fn rule_id(&self) -> crate::RuleId {
        (&self.rule).into()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Snaffle [{}", self.rule)?;
        if let Some(principle) = &self.principle {
            write!(f, ", principle {principle}")?;
        }
        write!(f, "]: {}", self.message)?;
        if !self.next.is_empty() {
            write!(f, "{}Next: {}", if self.repeated { " " } else { "\n" }, self.next)?;
        }
        Ok(())
    }
}

/// The answer to one event.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Verdict {
    /// The strictest of the findings' decisions.
    pub decision: Decision,
    /// Every objection, the strictest first.
    pub findings: Vec<Finding>,
    /// Guidance for the agent.
    #[serde(skip_serializing_if = "is_default")]
    pub context: Option<String>,
    /// The tool's output with secrets removed, only if it had any.
    #[serde(skip_serializing_if = "is_default")]
    pub output: Option<String>,
    /// For an `ask` about a tool call: the id by which a person can grant it.
    #[serde(skip_serializing_if = "is_default")]
    pub request: Option<String>,
    /// For an `error` of a known class: how to go on.
    #[serde(skip_serializing_if = "is_default")]
    pub recovery: Option<Recovery>,
    /// Messages about Snaffle itself, for the person.
    #[serde(skip_serializing_if = "is_default")]
    pub notices: Vec<String>,
}

impl Verdict {
    /// Adds a finding, and raises the decision to match.
    pub fn add_finding(&mut self, finding: Finding) {
        self.decision = self.decision.max(finding.decision);
        let at = self.findings.partition_point(|known| known.decision >= finding.decision);
        self.findings.insert(at, finding);
    }

    /// Lowers the decision, and each finding's, to at most `limit`.
    pub fn lower_to(&mut self, limit: Decision) {
        self.decision = self.decision.min(limit);
        for finding in &mut self.findings {
            finding.decision = finding.decision.min(limit);
        }
    }

    /// Appends a paragraph of guidance.
    pub fn add_context(&mut self, paragraph: &str) {
        match &mut self.context {
            Some(context) => context.extend(["\n\n", paragraph]),
            None => self.context = Some(paragraph.to_owned()),
        }
    }

    /// The findings that the agent is told of. An `ask` is left out beside a denial, since no person will be asked.
    pub fn told(&self) -> impl Iterator<Item = &Finding> {
        let is_denied = self.decision == Decision::Deny;
        self.findings.iter().filter(move |finding| match finding.decision {
            Decision::Allow => false,
            Decision::Ask => !is_denied,
            Decision::Warn | Decision::Deny => true,
        })
    }

    /// Those findings, as text.
    pub fn reason(&self) -> Option<String> {
        let request = self.request.iter().map(|id| {
            format!(
                "If no prompt appears, a person can grant this call with `snaffle approve {id}`."
            )
        });
        self.told().map(Finding::to_string).chain(request).reduce(|all, next| all + "\n\n" + &next)
    }

    /// Everything that the agent should read: the findings, then the guidance.
    pub fn for_agent(&self) -> Option<String> {
        let parts = self.reason().into_iter().chain(self.context.clone());
        parts.reduce(|all, next| all + "\n\n" + &next)
    }
}
