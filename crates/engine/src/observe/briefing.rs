//! Finds a project's instruction files and skills.

use snaffle_data::{List, SourceFile};
use snaffle_event::path;
use snaffle_event::text::{one_line, start};
use snaffle_policy::Policy;
use snaffle_secrets::Sensitivity;

use super::Surroundings;
use crate::record::{Briefing, Instructions, Skill};

const MAX_TEXT_BYTES: usize = 6000;
const MAX_SKILLS: usize = 32;

/// Looks in the project. `supplied` names the instruction files and skill folders that the host gives to the agent itself.
pub(super) fn find(supplied: &[String], policy: &Policy, around: Surroundings) -> Option<Briefing> {
    let Surroundings { workspace, facts, .. } = around;
    let Policy { hosts, secrets, .. } = policy;
    let read = |file: &str| {
        let file = path::resolve(&workspace.root, file);
        let text = facts.source(&file)?;
        // A link must not bring a private file into the agent's context.
        let is_inside = |real: String| path::within(&workspace.root, &real);
        facts.real_path(&file).is_none_or(is_inside).then_some(text)
    };
    let is_supplied = |file: &str| supplied.iter().any(|name| path::ends_with(file, name));
    let names = &hosts.instruction_files;
    let files = names.iter().filter(|file| is_supplied(file)).chain(names);
    let mut texts = files.filter_map(|file| Some((file, read(file)?)));
    let instructions = texts.find(|(_, text)| !text.trim().is_empty());
    let instructions = instructions.map(|(file, text)| {
        let text = if is_supplied(file) {
            "".into()
        } else {
            secrets.redact(text.trim_start_matches('\u{feff}').trim(), Sensitivity::Likely)
        };
        Instructions {
            file: file.to_owned(),
            supplied: is_supplied(file),
            text: start(&text, MAX_TEXT_BYTES).to_owned(),
            is_cut: text.len() > MAX_TEXT_BYTES,
        }
    });

    let mut skills: Vec<Skill> = Vec::new();
    for folder in &hosts.skill_folders {
        let entries = facts.entries(&path::resolve(&workspace.root, folder));
        for name in entries.into_iter().take(MAX_SKILLS - skills.len()) {
            let file = format!("{folder}/{name}/SKILL.md");
            let Some(text) = read(&file) else { continue };
            let skill = parse_skill(name, file, &secrets.redact(&text, Sensitivity::Certain));
            if skills.iter().all(|known| known.name != skill.name) {
                skills.push(Skill { supplied: is_supplied(folder), ..skill });
            }
        }
    }
    (instructions.is_some() || !skills.is_empty()).then_some(Briefing { instructions, skills })
}

/// A skill whose front matter cannot be read still goes by its folder's name.
fn parse_skill(folder: String, file: String, text: &str) -> Skill {
    let rest = text.trim_start_matches('\u{feff}').strip_prefix("---").unwrap_or_default();
    let front = SourceFile::new(&*file, rest.split("\n---").next().unwrap_or_default());
    let own: Skill = front.parse().unwrap_or_default().unwrap_or_default();
    let paths = own.paths.iter().flat_map(|paths| paths.split(", ")).take(16);
    Skill {
        name: one_line(if own.name.is_empty() { &folder } else { &own.name }, 64),
        description: one_line(&own.description, 160),
        paths: List(paths.map(|path| one_line(path, 120)).collect()),
        supplied: false,
        file,
    }
}
