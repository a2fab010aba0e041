//! Compiles the `allow`, `ask` and `deny` of `tools:` into ordinary rules.

use std::collections::BTreeMap;

use serde::Deserialize;
use snaffle_data::List;

use crate::rule::RuleFile;
use crate::{Filter, Level};

/// The methodology that these rules join.
pub(crate) const METHODOLOGY: &str = "boundary-enforcement";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Permission {
    Allow,
    Ask,
    Deny,
}

/// One rule per tool pattern that is not allowed. The most specific pattern that matches a tool decides.
pub(crate) fn rules(permissions: &BTreeMap<String, Permission>) -> Vec<RuleFile> {
    let specificity =
        |pattern: &str| (!pattern.contains(['*', '?']), pattern.replace(['*', '?'], "").len());
    let rule = |(pattern, permission): (&String, &Permission)| {
        let (level, message, next) = match permission {
            Permission::Allow => return None,
            Permission::Ask => (
                Level::Ask,
                "needs a person's approval",
                "Say what the call is for, and wait for the answer.",
            ),
            Permission::Deny => (
                Level::Deny,
                "is not allowed here",
                "Do the work another way, or tell the person why it is needed.",
            ),
        };
        let narrower = permissions.keys().filter(|other| specificity(other) > specificity(pattern));
        let filter = Filter {
            tool: List(vec![pattern.clone()]),
            except_tool: List(narrower.cloned().collect()),
            ..Filter::default()
        };
        Some(RuleFile {
            id: format!("tool:{pattern}"),
            principle: None,
            level: Some(level),
            hook: List::default(),
            filter: Some(filter),
            when: None,
            script: None,
            message: format!("The tool `{{{{ event.tool }}}}` {message}."),
            why: None,
            next: Some(next.to_owned()),
            examples: None,
        })
    };
    permissions.iter().filter_map(rule).collect()
}
