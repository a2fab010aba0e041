//! The scripts of `package.json`, `deno.json` and `composer.json`.

use serde_json::Value;
use snaffle_event::{Effect, one_or_many, path};

use super::{RecipeOwner, TaskFile};
use crate::Operands;
use crate::shell::program::Run;
use crate::shell::{Shell, Word};

/// Programs whose operands are all names of package scripts.
const SEQUENCERS: [&str; 3] = ["npm-run-all", "run-s", "run-p"];

pub(super) fn is_runner(program: &str) -> bool {
    matches!(program, "npm" | "pnpm" | "yarn" | "bun" | "deno" | "composer")
        || SEQUENCERS.contains(&program)
}

/// What a package manager is told to run.
struct ScriptRun {
    /// The names of scripts, which may hold wildcards.
    scripts: Vec<String>,
    args: Vec<Word>,
    /// The names or folders of the workspaces to run them in.
    workspaces: Vec<String>,
}

impl ScriptRun {
    fn of(run: &Run) -> Option<Self> {
        let invocation = run.invocation;
        let mut words: Vec<_> = invocation.name.split(' ').map(Word::known).collect();
        words.extend_from_slice(&invocation.operands);
        let texts: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
        let chosen = invocation.values(&["-w", "--workspace", "--filter", "-F"]);
        let mut workspaces: Vec<_> = chosen.map(|name| name.text.clone()).collect();
        if invocation.has(&["-r", "--recursive", "--workspaces", "-ws"]) {
            workspaces.push("**".to_owned());
        }
        let whole = |scripts: &[&str], workspaces| {
            let scripts = scripts.iter().map(|name| (*name).to_owned()).collect();
            Some(Self { scripts, args: Vec::new(), workspaces })
        };
        let is_task = run.entry.operands == Operands::Task;
        // Either the command implies some scripts, or the word at this position names one.
        let position = match texts[..] {
            [first, ref scripts @ ..] if SEQUENCERS.contains(&first) => {
                return whole(scripts, workspaces);
            }
            ["yarn", "workspace", name, ref rest @ ..] => {
                workspaces.push(name.to_owned());
                3 + usize::from(rest.first() == Some(&"run"))
            }
            ["deno", "task", ..] | [_, "run" | "run-script" | "rum" | "urn", ..] => 2,
            _ if invocation.has(&["--ignore-scripts", "--no-scripts"]) && !is_task => return None,
            _ if !implied_scripts(&texts).is_empty() => {
                return whole(implied_scripts(&texts), workspaces);
            }
            ["npm", "test" | "start" | "stop" | "restart" | "version", ..] => 1,
            ["pnpm" | "yarn" | "bun" | "composer", ..] if is_task => 1,
            _ => return None,
        };
        let script = words.get(position)?;
        // npm keeps the options that come before `--` for itself.
        let mut args = match run.args.iter().position(|arg| arg == script) {
            Some(at) if texts[0] != "npm" => run.args[at + 1..].to_vec(),
            _ => words[position + 1..].to_vec(),
        };
        if args.first().is_some_and(|arg| arg.text == "--") {
            args.remove(0);
        }
        Some(Self { scripts: vec![script.text.clone()], args, workspaces })
    }
}

/// The scripts that a package manager's own command runs.
fn implied_scripts(command: &[&str]) -> &'static [&'static str] {
    match command {
        ["composer", "install"] => &["pre-install-cmd", "post-install-cmd"],
        ["composer", "update", ..] => &["pre-update-cmd", "post-update-cmd"],
        ["yarn"] | [_, "install" | "i" | "ci"] => &["install", "prepare"],
        [_, "publish" | "pack", ..] => &["prepublishOnly", "pack", "prepare"],
        ["npm" | "pnpm", "t" | "tst", ..] => &["test"],
        _ => &[],
    }
}

impl Shell<'_> {
    pub(super) fn follow_package(&mut self, run: &Run) -> Option<RecipeOwner> {
        let request = ScriptRun::of(run)?;
        let names: &[&str] = match run.invocation.program() {
            "deno" => &["deno.json", "deno.jsonc", "package.json"],
            "composer" => &["composer.json"],
            _ => &["package.json"],
        };
        let file = self.task_file(run, &self.in_folders_above(names))?;
        if request.workspaces.is_empty() {
            return Some(self.run_package_scripts(&file, manifest(&file.text), &request));
        }
        let mut owner = RecipeOwner::Project;
        for member in self.workspace_members(&file) {
            let candidate = Word::known(format!("{member}/package.json"));
            let Some(package) = self.task_file(run, &[candidate]) else { continue };
            let manifest = manifest(&package.text);
            let name = manifest.as_ref().and_then(|it| it["name"].as_str()).unwrap_or_default();
            let folder = path::display(path::parent(&file.path), &member);
            let is_chosen = |pattern: &String| {
                let pattern = pattern.trim_matches(['.', '/', '^', '{', '}']);
                [name, path::name(name), folder].iter().any(|it| fast_glob::glob_match(pattern, it))
            };
            if self.step() && request.workspaces.iter().any(is_chosen) {
                owner = owner.max(self.run_package_scripts(&package, manifest, &request));
            }
        }
        Some(owner)
    }

    /// The folders of the workspaces that `root`, or pnpm's file beside it, lists.
    fn workspace_members(&self, root: &TaskFile) -> Vec<String> {
        let facts = self.analyzer.facts;
        let folder = path::parent(&root.path);
        let listed = manifest(&root.text).unwrap_or_default()["workspaces"].clone();
        let pnpm = facts.source(&format!("{folder}/pnpm-workspace.yaml")).and_then(|text| {
            snaffle_data::SourceFile::new("pnpm-workspace.yaml", &text).parse::<Value>().ok()?
        });
        let pnpm = pnpm.unwrap_or_default();
        let patterns =
            [&listed, &listed["packages"], &pnpm["packages"]].into_iter().flat_map(texts);
        let mut members = Vec::new();
        for pattern in patterns {
            let parent = path::resolve(folder, pattern.trim_end_matches(['*', '/']));
            if pattern.ends_with('*') {
                members
                    .extend(facts.entries(&parent).iter().map(|name| format!("{parent}/{name}")));
            } else {
                members.push(parent);
            }
        }
        members
    }

    fn run_package_scripts(
        &mut self,
        file: &TaskFile,
        manifest: Option<Value>,
        request: &ScriptRun,
    ) -> RecipeOwner {
        let Some(mut manifest) = manifest else {
            self.give_up(format!("{} is not valid JSON", file.path));
            return file.owner;
        };
        let key = if manifest["tasks"].is_object() { "tasks" } else { "scripts" };
        let mut scripts = manifest[key].take().as_object().cloned().unwrap_or_default();
        let mut owner = file.owner;
        // `npm pkg set scripts.a=b` adds a script.
        let is_set = |effect: &&Effect| effect.operands.iter().take(2).eq(["pkg", "set"]);
        for setting in self.effects.iter().filter(is_set).flat_map(|effect| &effect.operands) {
            if let Some((name, code)) =
                setting.strip_prefix("scripts.").and_then(|it| it.split_once('='))
            {
                scripts.insert(name.to_owned(), code.into());
                owner = RecipeOwner::Agent;
            }
        }
        // What `jq '.scripts.a = "b"'` or the like leaves in the file cannot be seen yet.
        let names_scripts = |effect: &Effect| {
            effect.args.iter().any(|arg| {
                arg.contains(".scripts") || arg.contains("'scripts'") || arg.contains("\"scripts\"")
            })
        };
        if self.changes_to(&file.path).any(|write| write.text.is_none())
            && self.effects.iter().any(names_scripts)
        {
            self.give_up(format!("it changes the scripts in {} and then runs one", file.path));
        }
        self.change_folder(&Word::known(path::parent(&file.path)));
        for pattern in &request.scripts {
            let mut names: Vec<_> =
                scripts.keys().filter(|name| fast_glob::glob_match(pattern, name)).collect();
            if names.is_empty() {
                names.push(pattern);
            }
            for name in names {
                self.run_package_script(file, &scripts, &format!("pre{name}"), &[]);
                self.run_package_script(file, &scripts, name, &request.args);
                self.run_package_script(file, &scripts, &format!("post{name}"), &[]);
            }
        }
        owner
    }

    fn run_package_script(
        &mut self,
        file: &TaskFile,
        scripts: &serde_json::Map<String, Value>,
        name: &str,
        args: &[Word],
    ) {
        let Some(script) = scripts.get(name) else { return };
        // Deno's tasks may be objects, and Composer's scripts may be lists that name other scripts.
        let earlier =
            script.get("dependencies").into_iter().flat_map(texts).map(|name| format!("@{name}"));
        let own = texts(script.get("command").unwrap_or(script)).into_iter().map(str::to_owned);
        let commands: Vec<_> = earlier.chain(own).collect();
        self.unless_running(file, name, |shell| {
            for command in commands {
                if let Some(other) = command.strip_prefix('@')
                    && scripts.contains_key(other)
                {
                    shell.nested(|shell| shell.run_package_script(file, scripts, other, args));
                    continue;
                }
                let mut code = vec![Word::known(command.trim_start_matches('@'))];
                code.extend(args.iter().map(|arg| shell.quote(arg)));
                shell.run_child(&Word::join(&code, " "));
            }
        });
    }
}

/// The object in a manifest. Deno's may have lines of comment.
fn manifest(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    serde_json::from_str(&lines.collect::<String>()).ok().filter(Value::is_object)
}

/// The strings of a list, or the one string.
fn texts(value: &Value) -> Vec<&str> {
    one_or_many(value).iter().filter_map(Value::as_str).collect()
}
