//! Reads a Makefile's rules, and follows those that a run of `make` reaches.

use std::collections::HashSet;

use snaffle_event::path;

use super::RecipeOwner;
use super::makefile::{Make, MakeRule, find_outside_references};
use crate::shell::builtin::split_assignment;
use crate::shell::program::Run;
use crate::shell::{MAX_NESTING, Shell, Stream, Word};

/// The longest chain of prerequisites that is followed.
const MAX_CHAIN: usize = 64;

impl Shell<'_> {
    pub(super) fn follow_make(&mut self, run: &Run) -> Option<RecipeOwner> {
        let mut make = Make::new(self);
        let mut goals = Vec::new();
        for operand in &run.invocation.operands {
            match split_assignment(operand) {
                Some((name, value)) => make.override_variable(name, value),
                None if operand.text.parse::<usize>().is_ok() => {}
                None => goals.push(operand.text.clone()),
            }
        }
        let named: Vec<_> = run.invocation.values(&["-f", "--file", "--makefile"]).collect();
        let mut owner = None;
        if named.is_empty() {
            owner = make.include(run, &["GNUmakefile", "makefile", "Makefile"].map(Word::known), 0);
        }
        for file in named {
            if let ("-" | "/dev/stdin", Stream::Text(text)) = (&*file.text, &run.input) {
                make.shell.effects[run.exec].origin = text.origin;
                make.read(run, &text.text, 0);
                owner = Some(RecipeOwner::Agent);
            } else {
                owner = owner.max(make.include(run, std::slice::from_ref(file), 0));
            }
        }
        if goals.is_empty() {
            let chosen = make.expand("$(.DEFAULT_GOAL)");
            let is_ordinary = |target: &&String| !target.starts_with('.') && !target.contains('%');
            let first = make.rules.iter().flat_map(|rule| &rule.targets).find(is_ordinary);
            let chosen = chosen.is_known().then(|| chosen.text.trim().to_owned());
            goals.extend(chosen.or(first.cloned()));
        }
        let mut visited = HashSet::new();
        for goal in goals {
            // A Makefile that runs `$(MAKE)` for the same goal does so with other variables, and ends.
            let call = (format!("{:?} {goal}", make.shell.state.cwd), Some(run.args.to_vec()));
            if !make.shell.calls.contains(&call) {
                make.shell.calls.push(call);
                make.build(&goal, &mut visited, 0);
                make.shell.calls.pop();
            }
        }
        owner
    }
}

impl Make<'_, '_> {
    fn include(&mut self, run: &Run, candidates: &[Word], depth: usize) -> Option<RecipeOwner> {
        if depth > MAX_NESTING || !self.shell.step() {
            self.shell.give_up("its Makefiles include one another too deeply");
            return None;
        }
        let file = self.shell.task_file(run, candidates)?;
        Some(file.owner.max(self.read(run, &file.text, depth)))
    }

    /// Takes in the variables and rules of `text`. Gives the owner of what it includes.
    fn read(&mut self, run: &Run, text: &str, depth: usize) -> RecipeOwner {
        let mut owner = RecipeOwner::Project;
        // For each open conditional: whether its present branch is read, and whether one is known to be taken.
        let mut conditionals: Vec<(bool, bool)> = Vec::new();
        let text = text.replace("\r\n", "\n").replace("\\\n\t", " ").replace("\\\n", " ");
        let mut lines = text.lines();
        let mut is_in_rule = false;
        while let Some(raw) = lines.next() {
            let is_read = conditionals.iter().all(|(is_read, _)| *is_read);
            if is_in_rule && let Some(command) = raw.strip_prefix(self.recipe_prefix()) {
                if let (true, Some(rule)) = (is_read, self.rules.last_mut()) {
                    rule.recipe.push(command.to_owned());
                }
                continue;
            }
            let line = raw[..find_outside_references(raw, &['#']).unwrap_or(raw.len())].trim();
            let (keyword, rest) = split_keyword(line);
            match keyword {
                "" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                    let holds = if is_read { self.holds(keyword, rest) } else { Some(false) };
                    conditionals.push((holds != Some(false), holds == Some(true)));
                }
                "else" => {
                    let (keyword, rest) = split_keyword(rest);
                    let was_taken = conditionals.pop().is_some_and(|(_, was_taken)| was_taken);
                    let holds = if was_taken { Some(false) } else { self.holds(keyword, rest) };
                    conditionals.push((holds != Some(false), was_taken || holds == Some(true)));
                }
                "endif" => drop(conditionals.pop()),
                "define" => {
                    let body: Vec<_> =
                        lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    if is_read {
                        self.assign(split_keyword(rest).0, "=", &body.join("\n"));
                    }
                }
                _ if !is_read => {}
                "include" | "-include" | "sinclude" => {
                    for file in self.expand(rest).fields() {
                        owner = owner.max(self.include(run, &[file], depth + 1).unwrap_or(owner));
                    }
                }
                "vpath" | "unexport" | "undefine" => {}
                _ => is_in_rule = self.read_line(line, raw),
            }
            for generated in std::mem::take(&mut self.evaluated) {
                if depth < MAX_NESTING && self.shell.step() {
                    owner = owner.max(self.read(run, &generated, depth + 1));
                }
            }
        }
        owner
    }

    /// Reads an assignment or a rule, and tells whether a recipe may follow.
    fn read_line(&mut self, line: &str, raw: &str) -> bool {
        if self.read_assignment(line) {
            return false;
        }
        let Some(colon) = find_outside_references(line, &[':']) else {
            let (keyword, names) = split_keyword(line);
            let has_text = |part: &Word| part.is_known() && !part.text.trim().is_empty();
            if keyword == "export" {
                self.exported.extend(names.split_whitespace().map(str::to_owned));
            } else if self.expand(line).parts().iter().any(has_text) {
                self.shell.give_up(format!("its Makefile has a line that is no rule ({line:.40})"));
            }
            return false;
        };
        let words =
            |word: Word| word.fields().into_iter().map(|word| word.text).collect::<Vec<_>>();
        let targets = words(self.expand(&line[..colon]));
        let after = line[colon..].trim_start_matches(':');
        let mut rule = MakeRule { targets, ..MakeRule::default() };
        match find_outside_references(after, &[';', '=']) {
            Some(at) if after[at..].starts_with('=') => rule.assignments.push(after.to_owned()),
            end => {
                let listed = &after[..end.unwrap_or(after.len())];
                rule.prerequisites =
                    words(self.expand(listed.rsplit(": ").next().unwrap_or(listed)));
                rule.prerequisites.retain(|name| name != "|");
                // A `#` in a recipe is the shell's.
                let recipe = end.and_then(|_| raw.split_once(';'));
                rule.recipe.extend(recipe.map(|(_, command)| command.to_owned()));
            }
        }
        self.rules.push(rule);
        true
    }

    fn read_assignment(&mut self, line: &str) -> bool {
        let Some(at) = find_outside_references(line, &[':', '=']) else { return false };
        let Some(value) = line[at..].trim_start_matches(':').strip_prefix('=') else {
            return false;
        };
        let head = &line[..line.len() - value.len()];
        let names = head.trim_end_matches(['=', ':', '?', '+', '!']);
        let name = self.expand(names.split_whitespace().next_back().unwrap_or_default()).text;
        if names.trim_start().starts_with("export ") {
            self.exported.push(name.clone());
        }
        self.assign(&name, &head[names.len()..], value.trim_start());
        true
    }

    /// Whether a conditional's branch is taken. A variable that is not defined counts as empty.
    fn holds(&mut self, keyword: &str, test: &str) -> Option<bool> {
        let is_true = match keyword {
            "ifdef" | "ifndef" => self.is_defined(test.trim()),
            "ifeq" | "ifneq" => {
                let inside = test.strip_prefix('(')?.strip_suffix(')')?;
                let comma = find_outside_references(inside, &[','])?;
                let left = self.expand_defined(&inside[..comma])?;
                left.trim() == self.expand_defined(&inside[comma + 1..])?.trim()
            }
            _ => true,
        };
        Some(is_true != keyword.starts_with("ifn"))
    }

    /// Runs the recipes for `target`, after those of its prerequisites.
    fn build(&mut self, target: &str, visited: &mut HashSet<String>, depth: usize) {
        if !visited.insert(target.to_owned()) || !self.shell.step() {
            return;
        }
        if depth > MAX_CHAIN {
            let cause = format!("its Makefile has a chain of more than {MAX_CHAIN} targets");
            return self.shell.give_up(cause);
        }
        let named = self.rules.iter().filter(|rule| rule.targets.iter().any(|name| name == target));
        let mut rules: Vec<_> = named.map(|rule| (rule.clone(), "")).collect();
        if rules.iter().all(|(rule, _)| rule.recipe.is_empty()) {
            for rule in &self.rules {
                let fitting = rule.targets.iter().find_map(|it| Some((it, stem(it, target)?)));
                let Some((pattern, stem)) = fitting else { continue };
                // A pattern's recipe does the same for each file, so one will do, besides the goals.
                if depth == 0 || visited.insert(pattern.clone()) {
                    rules.push((rule.clone(), stem));
                }
            }
        }
        self.with_own_variables(|make| {
            let mut prerequisites = Vec::new();
            for (rule, stem) in &rules {
                for line in &rule.assignments {
                    make.read_assignment(line);
                }
                prerequisites.extend(rule.prerequisites.iter().map(|name| name.replace('%', stem)));
            }
            for prerequisite in &prerequisites {
                make.build(prerequisite, visited, depth + 1);
            }
            let first = prerequisites.first().map_or("", String::as_str);
            let all = &*prerequisites.join(" ");
            let folder = if target.contains('/') { path::parent(target) } else { "." };
            let automatic = [("@", target), ("@D", folder), ("<", first), ("^", all), ("?", all)];
            for (rule, stem) in rules.iter().filter(|(rule, _)| !rule.recipe.is_empty()) {
                for (name, value) in automatic.into_iter().chain([("*", *stem)]) {
                    make.set(name, Word::known(value));
                }
                make.run_recipe(&rule.recipe);
            }
        });
    }

    fn run_recipe(&mut self, recipe: &[String]) {
        for name in self.exported.clone() {
            let value = self.expand(&format!("$({name})"));
            self.shell.state.variables.insert_exported(&name, value);
        }
        let mut commands = Vec::new();
        for line in recipe {
            let lines = self.expand(line);
            let mut start = 0;
            for text in lines.text.split('\n') {
                let marks = text.len() - text.trim_start_matches(['@', '-', '+', ' ', '\t']).len();
                commands.push(lines.slice(start + marks..start + text.len()));
                start += text.len() + 1;
            }
        }
        if self.rules.iter().any(|rule| rule.targets == [".ONESHELL"]) {
            commands = vec![Word::join(&commands, "\n")];
        }
        for command in commands {
            self.shell.run_child(&command);
        }
    }
}

fn split_keyword(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace)
        .map_or((line, ""), |(keyword, rest)| (keyword, rest.trim()))
}

/// What the `%` of `pattern` stands for in `name`.
pub(super) fn stem<'a>(pattern: &str, name: &'a str) -> Option<&'a str> {
    let (before, after) = pattern.split_once('%')?;
    name.strip_prefix(before)?.strip_suffix(after)
}
