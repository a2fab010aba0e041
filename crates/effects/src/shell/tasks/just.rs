//! The recipes of a justfile.

use std::collections::{BTreeMap, HashSet};

use snaffle_data::Regex;
use snaffle_event::{Exit, path};

use super::{RecipeOwner, TaskFile};
use crate::Language;
use crate::shell::builtin::split_assignment;
use crate::shell::program::Run;
use crate::shell::{Shell, Word};

struct Recipe<'a> {
    name: &'a str,
    /// Each is `name`, `name=default`, `+name` or `*name`.
    parameters: Vec<String>,
    dependencies: &'a str,
    body: Vec<&'a str>,
}

#[derive(Default)]
struct Justfile<'a> {
    variables: BTreeMap<String, Word>,
    aliases: BTreeMap<&'a str, &'a str>,
    recipes: Vec<Recipe<'a>>,
}

impl<'a> Justfile<'a> {
    fn parse(text: &'a str) -> Self {
        let mut file = Self::default();
        for line in
            text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with(['#', '[']))
        {
            if line.starts_with([' ', '\t']) {
                if let Some(recipe) = file.recipes.last_mut() {
                    recipe.body.push(line.trim_start());
                }
            } else if let Some((names, value)) = line.split_once(":=") {
                let name = names.split_whitespace().next_back().unwrap_or_default();
                if names.starts_with("alias ") {
                    file.aliases.insert(name, value.trim());
                } else {
                    file.variables.insert(name.to_owned(), evaluate(value, &file.variables));
                }
            } else if let Some((head, dependencies)) = line.rsplit_once(':') {
                let (name, parameters) = head.split_once(' ').unwrap_or((head, ""));
                let parameters = shlex::split(parameters).unwrap_or_default();
                let name = name.trim_start_matches('@');
                file.recipes.push(Recipe { name, parameters, dependencies, body: Vec::new() });
            }
        }
        file
    }

    fn recipe(&self, name: &str) -> Option<&Recipe<'a>> {
        let name = self.aliases.get(name).unwrap_or(&name);
        self.recipes.iter().find(|recipe| recipe.name == *name)
    }
}

/// The value of strings and variables that are joined by `+` or `/`. Anything else is unknown.
fn evaluate(expression: &str, variables: &BTreeMap<String, Word>) -> Word {
    static TERM: Regex = Regex::literal(r#""[^"]*"|'[^']*'|#.*|[+/]|[\w-]+(?:\(.*\))?|\S+"#);
    let mut value = Word::default();
    for term in TERM.find_iter(expression).map(|term| term.as_str()) {
        value.push(&match term {
            "/" => Word::known("/"),
            "home_directory()" | "home_dir()" => Word::known("~"),
            "justfile_directory()" | "justfile_dir()" => Word::known("."),
            _ if term == "+" || term.starts_with('#') => continue,
            _ if term.starts_with(['"', '\'']) => Word::known(term.trim_matches(['"', '\''])),
            _ => variables.get(term).cloned().unwrap_or(Word::unknown(["{{", term, "}}"].concat())),
        });
    }
    value
}

impl Shell<'_> {
    pub(super) fn follow_just(&mut self, run: &Run) -> Option<RecipeOwner> {
        let candidates = match run.invocation.value(&["-f", "--justfile"]) {
            Some(file) => vec![file.clone()],
            None => self.in_folders_above(&["justfile", "Justfile", ".justfile"]),
        };
        let file = self.task_file(run, &candidates)?;
        let text = file.text.replace("\\\n", " ");
        let mut justfile = Justfile::parse(&text);
        let mut words = &run.invocation.operands[..];
        while let Some((name, value)) = words.first().and_then(split_assignment) {
            justfile.variables.insert(name.to_owned(), value);
            words = &words[1..];
        }
        self.change_folder(&Word::known(path::parent(&file.path)));
        let mut done = HashSet::new();
        if let ([], Some(first)) = (words, justfile.recipes.first()) {
            self.run_just_recipe(&file, &justfile, first, &[], &mut done);
        }
        while let Some((name, rest)) = words.split_first()
            && let Some(recipe) = justfile.recipe(&name.text)
        {
            let takes_all = recipe.parameters.iter().any(|name| name.starts_with(['+', '*']));
            let count = if takes_all { usize::MAX } else { recipe.parameters.len() };
            let (args, later) = rest.split_at(count.min(rest.len()));
            words = later;
            self.run_just_recipe(&file, &justfile, recipe, args, &mut done);
        }
        Some(file.owner)
    }

    fn run_just_recipe(
        &mut self,
        file: &TaskFile,
        justfile: &Justfile,
        recipe: &Recipe,
        args: &[Word],
        done: &mut HashSet<String>,
    ) {
        static DEPENDENCY: Regex = Regex::literal(r"\(\s*([\w-]+)([^)]*)\)|([\w-]+)|#.*");
        static ARGUMENT: Regex = Regex::literal(r#""[^"]*"|'[^']*'|\S+"#);
        let task = format!("{} {}", recipe.name, Word::join(args, " ").text);
        if !done.insert(task.clone()) {
            return;
        }
        let mut variables = justfile.variables.clone();
        for (index, parameter) in recipe.parameters.iter().enumerate() {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, ""));
            let count = if name.starts_with(['+', '*']) { usize::MAX } else { 1 };
            let given = Word::join(args.iter().skip(index).take(count), " ");
            let value = if index < args.len() { given } else { Word::known(default) };
            variables.insert(name.trim_start_matches(['+', '*', '$']).to_owned(), value);
        }
        self.unless_running(file, &task, |shell| {
            for found in DEPENDENCY.captures_iter(recipe.dependencies) {
                let name = found.get(1).or(found.get(3));
                let Some(other) = name.and_then(|it| justfile.recipe(it.as_str())) else {
                    continue;
                };
                let given = ARGUMENT.find_iter(found.get(2).map_or("", |given| given.as_str()));
                let args: Vec<_> = given.map(|arg| evaluate(arg.as_str(), &variables)).collect();
                shell.nested(|shell| shell.run_just_recipe(file, justfile, other, &args, done));
            }
            let lines: Vec<_> =
                recipe.body.iter().map(|line| interpolate(line, &variables)).collect();
            if recipe.body.first().is_some_and(|line| line.starts_with("#!")) {
                let script = Word::join(&lines, "\n");
                match shell.language_of("", &script.text) {
                    Some(Language::Shell) | None => shell.run_child(&script),
                    Some(language) => shell.run_foreign(language, &script, args, Exit::Masked),
                };
                return;
            }
            for line in lines {
                shell.run_child(&line);
            }
        });
    }
}

fn interpolate(line: &str, variables: &BTreeMap<String, Word>) -> Word {
    let mut result = Word::default();
    let mut rest = line.trim_start_matches(['@', '-']);
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((expression, after)) = after.split_once("}}")
    {
        result.push(&Word::known(before));
        result.push(&evaluate(expression, variables));
        rest = after;
    }
    result.push(&Word::known(rest));
    result
}
