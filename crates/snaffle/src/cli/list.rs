//! `snaffle rules`, `snaffle principles` and `snaffle prompt`.

use anyhow::ensure;
use clap::Args;
use serde_json::json;
use snaffle_policy::{Principle, Rule};

use super::{Outcome, Output, PolicyOptions, output};

#[derive(Args)]
pub(super) struct Options {
    /// Only those whose ids contain this. A single rule is shown with its message
    name: Option<String>,
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
#[command(after_help = "Example:
  snaffle prompt --role check >> system-prompt.txt")]
pub(super) struct PromptOptions {
    /// Only the principles that hold for this role
    #[arg(long)]
    role: Option<String>,
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Options {
    fn wants(&self, id: &str) -> bool {
        id.contains(self.name.as_deref().unwrap_or_default())
    }
}

pub(super) fn rules(options: &Options, out: &mut dyn Output) -> Outcome {
    let policy = options.policy.compile()?.policy;
    let rules: Vec<_> = policy.all_rules().filter(|rule| options.wants(&rule.id)).collect();
    if options.json {
        let entry = |rule: &&Rule| {
            json!({
                "id": rule.id, "level": rule.level, "principle": rule.principle, "hooks": rule.hooks,
                "profiles": rule.filter.profile, "origin": rule.origin,
                "level_set_by": rule.levelled_by, "exceptions": rule.exceptions,
            })
        };
        out.json(&rules.iter().map(entry).collect::<Vec<_>>())?;
        return Ok(true);
    }
    ensure!(!rules.is_empty(), "no rule has that in its id");
    let row = |rule: &&Rule| {
        let mut origin = vec![rule.origin.clone()];
        origin.extend(rule.levelled_by.iter().map(|layer| format!("level set by {layer}")));
        origin.extend((!rule.exceptions.is_empty()).then(|| "has exceptions".to_owned()));
        if !rule.filter.profile.contains(&policy.profile) {
            origin
                .extend(rule.filter.profile.iter().map(|profile| format!("only under {profile}")));
        }
        let principle = rule.principle.clone().unwrap_or_default();
        [rule.id.to_string(), rule.level.to_string(), principle, origin.join("; ")]
    };
    out.text_table(["Rule", "Level", "Principle", "Origin"], rules.iter().map(row))?;
    if let [rule] = rules[..] {
        let why = rule.why.as_deref().unwrap_or_default();
        writeln!(out, "\n{}", output::printable(format!("{} {why}", rule.message).trim_end()))?;
        if !rule.next.0.is_empty() {
            writeln!(out, "Next: {}", output::printable(&rule.next.to_string()))?;
        }
    }
    Ok(true)
}

pub(super) fn principles(options: &Options, out: &mut dyn Output) -> Outcome {
    let policy = options.policy.compile()?.policy;
    let principles: Vec<_> =
        policy.principles.iter().filter(|principle| options.wants(&principle.id)).collect();
    let level = |principle: &Principle| {
        let strictest = policy.rules_of(principle).map(|rule| rule.level).max();
        strictest.map_or("advisory", |level| level.name())
    };
    let roles = |principle: &Principle| {
        let bound = policy.roles.iter().filter(|role| !principle.exempt_roles.contains(role));
        bound.cloned().collect::<Vec<_>>()
    };
    if options.json {
        let entry = |principle: &&Principle| {
            let ids: Vec<_> = policy.rules_of(principle).map(|rule| &rule.id).collect();
            json!({
                "id": principle.id, "dimension": principle.dimension, "text": principle.text,
                "roles": roles(principle), "level": level(principle),
                "methodologies": principle.methodologies, "rules": ids, "origin": principle.origin,
            })
        };
        out.json(&principles.iter().map(entry).collect::<Vec<_>>())?;
        return Ok(true);
    }
    ensure!(!principles.is_empty(), "no principle has that in its id");
    let row = |principle: &&Principle| {
        let Principle { id, methodologies, origin, exempt_roles, .. } = principle;
        let roles =
            if exempt_roles.is_empty() { "all".into() } else { roles(principle).join(", ") };
        [id.clone(), level(principle).to_owned(), methodologies.join(", "), roles, origin.clone()]
    };
    let heading = ["Principle", "Level", "Methodologies", "Roles", "Origin"];
    out.text_table(heading, principles.iter().map(row))?;
    Ok(true)
}

pub(super) fn prompt(options: &PromptOptions, out: &mut dyn Output) -> Outcome {
    let policy = options.policy.compile()?.policy;
    if let Some(role) = &options.role {
        ensure!(
            policy.roles.contains(role),
            "there is no role `{role}`; declare it under `roles`, or use one of {}",
            policy.roles.join(", ")
        );
    }
    let text = policy.constitution_text(options.role.as_deref());
    if options.json {
        out.json(&json!({ "role": options.role, "text": text }))?;
    } else {
        write!(out, "{}", output::printable(&text))?;
    }
    Ok(true)
}
