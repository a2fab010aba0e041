//! Finds a project's instruction files and skills.

use snaffle_data::{List, SourceFile};
use snaffle_event::path;
use snaffle_event::text::{one_line, start};

use super::Surroundings;
use crate::record::{Briefing, Instructions, Skill};
use snaffle_policy::Policy;
use snaffle_secrets::Sensitivity;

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
        facts
            .real_path(&file)
            .is_none_or(|real| path::within(&workspace.root, &real))
            .then_some(text)
    };
    let is_supplied = |file: &str| supplied.iter().any(|name| path::ends_with(file, name));
    let files = hosts
        .instruction_files
        .iter()
        .filter(|file| is_supplied(file))
        .chain(&hosts.instruction_files);
    let instructions = files
        .filter_map(|file| Some((file, read(file)?)))
        .find(|(_, text)| !text.trim().is_empty());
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
        for name in facts
            .entries(&path::resolve(&workspace.root, folder))
            .into_iter()
            .take(MAX_SKILLS - skills.len())
        {
            let file = format!("{folder}/{name}/SKILL.md");
            let skill = read(&file).map(|text| Skill {
                supplied: is_supplied(folder),
                ..Skill::parse(name, file, &secrets.redact(&text, Sensitivity::Certain))
            });
            skills
                .extend(skill.filter(|skill| skills.iter().all(|known| known.name != skill.name)));
        }
    }
    (instructions.is_some() || !skills.is_empty()).then_some(Briefing { instructions, skills })
}

impl Skill {
    /// A skill whose front matter cannot be read still goes by its folder's name.
    fn parse(folder: String, file: String, text: &str) -> Self {
        let front = text
            .trim_start_matches('\u{feff}')
            .strip_prefix("---")
            .and_then(|rest| rest.split("\n---").next());
        let own: Self = SourceFile::new(&*file, front.unwrap_or_default())
            .parse()
            .ok()
            .flatten()
            .unwrap_or_default();
        let paths = own
            .paths
            .iter()
            .flat_map(|paths| paths.split(", "))
            .take(16)
            .map(|path| one_line(path, 120))
            .collect();
        Self {
            name: one_line(if own.name.is_empty() { &folder } else { &own.name }, 64),
            description: one_line(&own.description, 160),
            paths: List(paths),
            supplied: false,
            file,
        }
    }
}
