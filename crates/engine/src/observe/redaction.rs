//! Takes the secrets out of an event. Rules, the state and the ledger see only what is left.

use std::borrow::Cow;

use serde_json::Value;
use snaffle_effects::Workspace;
use snaffle_event::{Edit, Effect, EffectKind, Output, Verbs, path};
use snaffle_policy::Policy;
use snaffle_secrets::{Redactor, Sensitivity, mask_file, variables_in};

use super::Surroundings;
use crate::patterns::{is_program, path_matches};
use crate::record::{Call, CallOutcome, Observed};

/// Removes the secrets from what a person says: an order, an answer or a mark.
pub(super) fn redact_control(what: Observed, policy: &Policy) -> Observed {
    let mut json = serde_json::to_value(&what).unwrap_or_default();
    if redact_json(&mut json, policy) { serde_json::from_value(json).unwrap_or(what) } else { what }
}

/// Says whether there was a secret.
pub(super) fn redact_json(json: &mut Value, policy: &Policy) -> bool {
    let mut redactor = Redactor::new(&policy.secrets);
    redactor.learn_json(json);
    if redactor.has_found() {
        redactor.clean_json(json);
    }
    redactor.has_found()
}

pub(super) fn holds_credentials(file: &str, policy: &Policy, workspace: &Workspace) -> bool {
    let name = path::name(file);
    let matches = |pattern: &String| {
        let is_meant = path::has_wildcard(name)
            && !name.starts_with('*')
            && fast_glob::glob_match(name, pattern);
        // A bare name is a file's. A folder of that name may hold code.
        if pattern.contains('/') {
            path_matches(pattern, file, &workspace.root, &workspace.home)
        } else {
            is_meant || fast_glob::glob_match(pattern, name)
        }
    };
    policy.secrets.files.iter().any(matches) && !policy.secrets.public_files.iter().any(matches)
}

fn command_words(effect: &Effect) -> Vec<&str> {
    effect.program.iter().chain(&effect.args).map(String::as_str).collect()
}

/// Removes each secret from the call's arguments, and from all that was worked out from them.
pub(super) fn redact_call(call: &mut Call, policy: &Policy, workspace: &Workspace) {
    let mut redactor = Redactor::new(&policy.secrets);
    redactor.learn_json(&call.input);
    for effect in &mut call.effects {
        let writes_credentials = effect.kind == EffectKind::Write
            && effect.path.iter().any(|file| holds_credentials(file, policy, workspace));
        for text in [&mut effect.text, &mut effect.replaced].into_iter().flatten() {
            if writes_credentials {
                redactor.learn_file(text);
                let masked = mask_file(text);
                replace_argument(&mut call.input, text, &masked);
                *text = masked;
            } else if !is_argument(&call.input, text) {
                redactor.learn(text);
            }
        }
        if writes_credentials {
            // The text may be unknown, and still stand in a one-liner's quotes.
            let command = call.input["command"].as_str().unwrap_or_default();
            let lines = command.replace("\\n", "\n").replace(['"', '\''], "\n");
            redactor.learn_file(&variables_in(&lines));
            effect.edit =
                Edit { nature: effect.edit.nature, shape: effect.edit.shape, ..Edit::default() };
        }
        if !effect.args.is_empty() {
            redactor.learn_command(&command_words(effect));
        }
    }
    if !redactor.has_found() {
        return;
    }
    redactor.clean_json(&mut call.input);
    call.schema_error.iter_mut().for_each(|error| redactor.clean(error));
    // `TOKEN=approve; snaffle $TOKEN` must not hide the subcommand from the rules.
    let sparing = redactor.without_words();
    for effect in &mut call.effects {
        let chosen = match &sparing {
            Some(sparing) if has_rule_on_words(effect, policy) => sparing,
            _ => &redactor,
        };
        redact_effect(effect, chosen, policy);
    }
}

fn has_rule_on_words(effect: &Effect, policy: &Policy) -> bool {
    let names_it = |name: &String| is_program(name, effect);
    effect.verbs != Verbs::None
        && policy.rules().any(|rule| rule.filter.program.iter().any(names_it))
}

fn is_argument(input: &Value, text: &str) -> bool {
    input.as_object().is_some_and(|fields| fields.values().any(|field| field == text))
}

fn replace_argument(input: &mut Value, old: &str, new: &str) {
    match input {
        Value::String(text) if text == old => new.clone_into(text),
        // A here-document holds whole lines.
        Value::String(text) if !old.trim().is_empty() => {
            *text = text.replace(&format!("\n{old}"), &format!("\n{new}"))
        }
        Value::Array(items) => items.iter_mut().for_each(|item| replace_argument(item, old, new)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| replace_argument(field, old, new))
        }
        _ => {}
    }
}

fn redact_effect(effect: &mut Effect, redactor: &Redactor, policy: &Policy) {
    for text in [&mut effect.text, &mut effect.replaced].into_iter().flatten() {
        if let Cow::Owned(clean) = redactor.redact(text, Sensitivity::Likely) {
            let is_kept = |word: &String| clean.contains(word) || !text.contains(word);
            let Edit { symbols, values, within, .. } = &mut effect.edit;
            for words in [symbols, values, within] {
                words.retain(is_kept);
            }
            *text = clean;
        }
    }
    let is_clean =
        |value: &String| matches!(redactor.redact(value, Sensitivity::Likely), Cow::Borrowed(_));
    effect.edit.values.retain(is_clean);

    let mut clean = redactor.redact_command(&command_words(effect));
    let args = clean.split_off(usize::from(effect.program.is_some()));
    for (arg, clean) in std::mem::replace(&mut effect.args, args.clone()).into_iter().zip(args) {
        if arg == clean {
            continue;
        }
        let scope = effect.check.iter_mut().flat_map(|check| &mut check.scope);
        for copy in effect.operands.iter_mut().chain(scope).filter(|copy| **copy == arg) {
            copy.clone_from(&clean);
        }
        // `-phunter2` may have been taken for a cluster of switches, which spell the secret.
        if let Some(letters) = arg.strip_prefix('-').filter(|letters| !letters.starts_with('-')) {
            let is_own = |flag: &str| {
                clean.starts_with(flag) || effect.args.iter().any(|other| other == flag)
            };
            let is_spelt = |flag: &str| letters.contains(flag.trim_start_matches('-'));
            effect.flags.retain(|flag| is_own(flag) || !is_spelt(flag));
        }
    }
    let check =
        effect.check.iter_mut().flat_map(|check| check.scope.iter_mut().chain([&mut check.name]));
    for text in effect.operands.iter_mut().chain(&mut effect.problem).chain(check) {
        redactor.clean(text);
    }
    // Rules rest on these, so only what is surely a credential goes.
    for text in [&mut effect.path, &mut effect.script, &mut effect.program].into_iter().flatten() {
        if let Cow::Owned(clean) = policy.secrets.redact(text, Sensitivity::Certain) {
            *text = clean;
        }
    }
}

/// The files of credentials whose contents the output may show.
pub(super) fn credentials_shown<'a>(
    outcome: &'a CallOutcome,
    policy: &Policy,
    workspace: &Workspace,
) -> Vec<&'a str> {
    let reads = outcome.call.effects.iter().filter(|effect| {
        matches!(effect.kind, EffectKind::Read | EffectKind::Search)
            && effect.output != Output::Hidden
    });
    let files = reads
        .flat_map(|effect| effect.path.iter().chain(effect.matches.iter().flatten()))
        .chain(&outcome.hits);
    files.map(String::as_str).filter(|file| holds_credentials(file, policy, workspace)).collect()
}

/// `output` without its secrets. It may show the contents of the files `credentials`.
pub(super) fn redact_output<'a>(
    output: &'a str,
    call: &Call,
    credentials: &[&str],
    policy: &Policy,
    around: Surroundings,
) -> Cow<'a, str> {
    let mut redactor = Redactor::new(&policy.secrets);
    for file in credentials {
        redactor.learn_file(&around.facts.source(file).unwrap_or_default());
    }
    if !credentials.is_empty() {
        redactor.learn_file(&variables_in(output));
    }
    let secrets = &policy.secrets;
    let prints_secrets = |effect: &Effect| {
        effect.kind == EffectKind::Exec
            && secrets.programs.iter().any(|name| is_program(name, effect))
    };
    // A test of the login code is about secrets too, and its names must stay readable.
    let is_about_secrets = call
        .checks()
        .all(|(_, _, check)| check.kind >= snaffle_event::CheckKind::Run)
        && (secrets.is_about_secrets(call.summary()) || call.effects.iter().any(prints_secrets));
    let scope = if is_about_secrets || !credentials.is_empty() {
        Sensitivity::Suspected
    } else if call.programs() > 0 {
        Sensitivity::Likely
    } else {
        Sensitivity::Labelled
    };
    redactor.redact(output, scope)
}
