//! The tables of what known tools and programs do.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde::{Deserialize, Serialize};
use snaffle_data::{List, Packed};
use snaffle_event::{
    Alteration, CheckKind, Effect, EffectKind, FileKinds, Output, glob, tool_names,
};

use crate::TaskNames;

/// The built-in table of programs, as YAML: a list of [`Program`].
pub const BUILT_IN_PROGRAMS: &str = include_str!("../data/programs.yaml");
/// The built-in table of tools, as YAML: a map from name to [`Tool`].
pub const BUILT_IN_TOOLS: &str = include_str!("../data/tools.yaml");

/// What known tools and programs do, and what the names of files and tasks mean.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Catalog {
    /// What each file is for.
    pub file_kinds: Packed<FileKinds>,
    /// What each task is for.
    pub task_names: Packed<TaskNames>,
    tools: Packed<Vec<(String, Packed<Tool>)>>,
    /// How many of the first tools are the user's own.
    own_tools: usize,
    programs: Packed<Programs>,
    /// The programs that rules name, each with the most operands that a rule names with it.
    watched: Packed<BTreeMap<String, usize>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Programs {
    /// Names in shards, so that a command decodes a small part of the table.
    names: BTreeMap<u8, Packed<BTreeMap<String, Vec<usize>>>>,
    entries: Vec<Packed<Program>>,
    /// Names of programs that other programs give to their subcommands.
    common_words: Packed<Vec<String>>,
}

/// The same for a program and all its subcommands.
fn shard_of(name: &str) -> u8 {
    let program = name.split(' ').next().unwrap_or_default();
    (snaffle_event::text::fingerprint([program]) >> 32) as u8 % 64
}

impl Catalog {
    /// Builds the tables. Where several entries apply, the earlier one wins.
    pub fn new(
        own_tools: Vec<(String, Tool)>,
        tools: Vec<(String, Tool)>,
        programs: Vec<Program>,
        file_kinds: FileKinds,
        task_names: TaskNames,
    ) -> Self {
        let (common, programs): (Vec<_>, Vec<_>) =
            programs.into_iter().partition(|program| program.common_word);
        let common_words: Vec<_> = common.into_iter().flat_map(|program| program.names.0).collect();
        let mut names = BTreeMap::<u8, BTreeMap<String, Vec<usize>>>::new();
        for (index, program) in programs.iter().enumerate() {
            for name in program.names.iter() {
                let shard = names.entry(shard_of(name)).or_default();
                shard.entry(name.clone()).or_default().push(index);
            }
        }
        let names = names.into_iter().map(|(number, shard)| (number, shard.into())).collect();
        let entries = programs.into_iter().map(Packed::from).collect();
        let own = own_tools.len();
        let tools: Vec<_> =
            own_tools.into_iter().chain(tools).map(|(name, tool)| (name, tool.into())).collect();
        let programs = Programs { names, entries, common_words: common_words.into() }.into();
        Self {
            file_kinds: file_kinds.into(),
            task_names: task_names.into(),
            tools: tools.into(),
            own_tools: own,
            programs,
            watched: BTreeMap::new().into(),
        }
    }

    /// Adds the programs that rules match, such as `dropdb` or `npm publish`, so that they are
    /// found behind unknown wrappers and options even if no entry describes them.
    #[must_use]
    pub fn with_watched<'a>(mut self, programs: impl IntoIterator<Item = &'a String>) -> Self {
        let mut watched = BTreeMap::<String, usize>::new();
        for program in programs {
            let mut words = program.split(' ').filter(|word| !word.starts_with('-'));
            let names = glob::alternatives(words.next().unwrap_or_default());
            let operands = words.count();
            for name in names {
                let most = watched.entry(name).or_default();
                *most = operands.max(*most);
            }
        }
        self.watched = watched.into();
        self
    }

    /// How many of the program's operands rules name, if any rule names the program.
    pub(crate) fn watched_depth(&self, program: &str) -> Option<usize> {
        self.watched.get(program).copied()
    }

    /// Whether `name` is as likely to be some program's subcommand as a program.
    pub(crate) fn is_common_word(&self, name: &str) -> bool {
        self.programs.common_words.iter().any(|word| word == name)
    }

    /// The description of the tool with this name.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        let (own, built_in) = self.tools.split_at(self.own_tools);
        let fits = |pattern, name| fast_glob::glob_match(pattern, name);
        // Any server could name a tool `Read`, so only the user's descriptions go by an MCP tool's own name.
        let own = own.iter().find(|(pattern, _)| tool_names(name).any(|name| fits(pattern, name)));
        let found = own.or_else(|| built_in.iter().find(|(pattern, _)| fits(pattern, name)));
        found.map(|(_, tool)| &**tool)
    }

    /// Whether the program runs a project's tasks by name, as `make` does.
    pub fn runs_tasks(&self, name: &str) -> bool {
        self.entries(name).iter().any(|entry| entry.operands == Operands::Task)
    }

    /// The entries for a program or subcommand, such as `git` or `git stash`.
    pub(crate) fn entries(&self, name: &str) -> Vec<&Program> {
        let indices = self.shard(name).and_then(|shard| shard.get(name));
        indices.into_iter().flatten().map(|&index| &*self.programs.entries[index]).collect()
    }

    /// The entries for the program that has `effect`.
    pub(crate) fn entries_of(&self, effect: &Effect) -> Vec<&Program> {
        self.entries(effect.program.as_deref().unwrap_or_default())
    }

    /// Whether `name`, or a subcommand of it, has an entry.
    pub(crate) fn knows(&self, name: &str) -> bool {
        let from = (Bound::Included(name), Bound::Unbounded);
        let next = self.shard(name).and_then(|shard| shard.range::<str, _>(from).next());
        next.and_then(|(key, _)| key.strip_prefix(name))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    }

    /// Whether a subcommand of `name` has an entry.
    pub(crate) fn has_subcommands(&self, name: &str) -> bool {
        let after = (Bound::Excluded(name), Bound::Unbounded);
        let next = self.shard(name).and_then(|shard| shard.range::<str, _>(after).next());
        next.and_then(|(key, _)| key.strip_prefix(name)).is_some_and(|rest| rest.starts_with(' '))
    }

    fn shard(&self, name: &str) -> Option<&BTreeMap<String, Vec<usize>>> {
        self.programs.names.get(&shard_of(name)).map(|shard| &**shard)
    }
}

/// What a tool does. Fields other than `effect`, `like` and `verified_by` name its arguments.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    /// Its effect. Without one, the tool only touches the agent's own bookkeeping.
    pub effect: Option<EffectKind>,
    /// The argument that holds a shell command.
    pub command: List<String>,
    /// The language of that command. The default is `shell`.
    pub language: Option<Language>,
    /// The argument that holds the folder that it works in.
    pub folder: List<String>,
    /// A command that does the same, in which `{name}` stands for that argument: `mv {from} {to}`.
    pub like: Option<String>,
    /// The argument that holds a patch.
    pub patch: List<String>,
    /// The argument that holds the path acted on.
    pub path: List<String>,
    /// The argument that holds a glob of the files searched.
    pub only: List<String>,
    /// The argument that holds the text written, pattern sought, address or task.
    pub text: List<String>,
    /// The argument that holds the text replaced. With it, a write is an edit.
    pub replaces: List<String>,
    /// The argument that is true when the call returns before its work is done.
    pub background: List<String>,
    /// The argument that holds the first line read.
    pub offset: Option<String>,
    /// The argument that holds how many lines are read.
    pub limit: Option<String>,
    /// Its result is the output of an earlier call that runs in the background.
    pub polls: bool,
    /// The argument that says which record a `mutate` changes.
    pub key: Option<String>,
    /// The tool that shows whether a `mutate` took effect.
    pub verified_by: Option<String>,
}

/// What a program, or one of its subcommands, does.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    /// The names it goes by, such as `rg` or `git stash pop`.
    pub names: List<String>,
    /// The entry applies only when one of these options is given. `-X=GET` also asks for a value.
    pub with: List<String>,
    /// The entry applies only without operands.
    pub alone: bool,
    /// The entry applies only with at most this many operands.
    pub max_operands: Option<usize>,
    /// The entry only says that other programs have subcommands of these names. After an unknown
    /// program, such a word is taken for a command only with a short option or a path.
    pub common_word: bool,
    /// How many leading operands may be subcommands, where no entries name them.
    pub subcommands: usize,
    /// A second operand is a file that it writes.
    pub second_written: bool,
    /// Options that take a value. Subcommands inherit them.
    pub values: List<String>,
    /// Options that take no value. An option that is not listed at all is read both ways.
    pub switches: List<String>,
    /// Options that take a value only in the same word, as in `-i.bak` or `--color=never`.
    pub attached: List<String>,
    /// Options that take a name and then a value, as `jq --arg` does.
    pub pairs: List<String>,
    /// `-abc` is one option, not three. Subcommands inherit this.
    pub long_options: bool,
    /// Every operand is a task, as in `make lint deploy`.
    pub many_tasks: bool,
    /// Its first argument is options even without a dash, as in `tar czf`.
    pub bare_options: bool,
    /// What the operands are.
    pub operands: Operands,
    /// How many leading operands are something else: a pattern, a mode, a duration.
    pub skip: usize,
    /// Options that supply that leading operand instead.
    pub skip_unless: List<String>,
    /// Options that make it descend into folders, or `always`.
    pub recursive: List<String>,
    /// Options whose value is a glob of the files that it searches.
    pub only: List<String>,
    /// Options whose value is a file that it writes.
    pub writes: List<String>,
    /// Options whose value is a file that it reads without showing. So is any value `@file`.
    pub reads: List<String>,
    /// Its operands can attach files too, as `field@file` does for HTTPie.
    pub request_items: bool,
    /// Options whose value it only uses to sign in, as against data that it sends.
    pub credentials: List<String>,
    /// Options whose value is a glob of the files that it leaves out.
    pub excludes: List<String>,
    /// Options whose value is the folder that it saves or unpacks into, or packs from.
    pub into: List<String>,
    /// What it adds to a file's name when it compresses the file, or takes off when it unpacks it.
    pub suffix: Option<String>,
    /// Options that make it delete what the source lacks from the destination, or `always`.
    pub mirrors: List<String>,
    /// Options that make it delete the files that it has copied or packed, or `always`.
    pub removes: List<String>,
    /// Options that make it save a download under the address's last part, or `always`.
    pub saves: List<String>,
    /// Options that make it only say what it would do. `--dry-run` and `--help` always do.
    pub dry_run: List<String>,
    /// Options that keep it from printing what it reads.
    pub silent: List<String>,
    /// Options whose value is a folder that it works in.
    pub chdir: List<String>,
    /// The language that it interprets.
    pub language: Option<Language>,
    /// Options that bring code in that language, or statements for a database client.
    pub code: List<String>,
    /// Options whose value names a module to run as a program.
    pub module: List<String>,
    /// Options after which the rest is a command, which it runs on what it finds.
    pub runs: List<String>,
    /// Options whose value is shell code that it may run. Subcommands inherit them.
    pub command_options: List<String>,
    /// Environment variables that hold such code. Subcommands inherit them.
    pub command_variables: List<String>,
    /// Options whose value is a setting, `key=value`. Subcommands inherit them.
    pub settings: List<String>,
    /// The keys of those settings that hold such code, as globs in lower case.
    pub command_settings: List<String>,
    /// Options or operands that make a check change files. `--fix`, `--write` and `--update` always do.
    pub mends: List<String>,
    /// The kind of check that it is.
    pub check: Option<CheckKind>,
    /// Options whose value narrows the check.
    pub narrowed_by: List<String>,
    /// As a check, it passes by printing nothing.
    pub quiet: bool,
    /// How it changes the project as a whole.
    pub alters: Option<Alteration>,
    /// An effect that it has whatever its operands: `network` or `mutate`.
    pub effect: Option<EffectKind>,
    /// What it runs, it runs as another user.
    pub privileged: bool,
    /// What it runs, it runs on another machine or in a container.
    pub remote: bool,
    /// It turns its input into something that could not be read before.
    pub decodes: bool,
    /// Exit status 1 is an answer, not a failure.
    pub probe: bool,
    /// In a pipe, how much of its input it passes on. The default is `selected`.
    pub passes: Option<Output>,
}

impl Program {
    /// Every option that the entry says takes the next argument as its value.
    pub fn options_with_values(&self) -> impl Iterator<Item = &String> {
        // A shell's `-c` is a plain switch: the code is its first operand.
        let code = if self.language == Some(Language::Shell) { &[][..] } else { &self.code };
        let lists = [
            &self.values, &self.skip_unless, &self.writes, &self.reads, &self.module,
            &self.narrowed_by, &self.only, &self.credentials, &self.excludes, &self.into,
            &self.command_options, &self.settings,
        ];
        lists.into_iter().flat_map(|options| options.iter()).chain(code)
    }
}

/// What a program's operands are.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Operands {
    /// Not known, so the program may do anything.
    #[default]
    Unknown,
    /// Words. The program changes no file.
    Words,
    /// Words that it prints.
    Print,
    /// Files that it shows.
    Read,
    /// Files that it reads without showing them.
    Measure,
    /// Files and folders that it searches.
    Search,
    /// Revisions and files whose history it shows.
    History,
    /// Folders that it lists.
    List,
    /// Folders and an expression, as `find` takes them.
    Find,
    /// Files that it fills with its input.
    Replace,
    /// Files that it appends its input to.
    Append,
    /// Files that it changes in place.
    Edit,
    /// Revisions, and files that it restores from version control.
    Restore,
    /// Paths that it creates empty, or whose permissions or times it sets.
    Metadata,
    /// Paths that it deletes.
    Delete,
    /// Sources, then a destination.
    Copy,
    /// Sources, which it removes, then a destination.
    Move,
    /// A target, then the link to make.
    Link,
    /// Sources, then a destination, any of which may be remote.
    Sync,
    /// `if=FILE` and `of=FILE`, as `dd` takes them.
    Blocks,
    /// Statements, or the database to run them in. More may come as input.
    Statements,
    /// A patch file. Without one, it reads the patch from its input.
    Patch,
    /// Addresses that it contacts.
    Url,
    /// A command that it runs.
    Command,
    /// A command that it runs on each item of its input.
    Each,
    /// Shell code, joined by spaces.
    Shell,
    /// Shell code, one command to each operand, `code` option or line of input.
    Commands,
    /// A host and port, whose connection it joins to its input and output, or to its `code`.
    Socket,
    /// Files that it packs into its output. With `skip: 1`, the first operand is the archive.
    Pack,
    /// Members of an archive, which it unpacks into its working directory.
    Unpack,
    /// A script and its arguments.
    Script,
    /// Task names, which tell whether it is a check.
    Task,
}

impl Operands {
    /// Whether what follows the first operand belongs to another program.
    pub(crate) fn end_options(self) -> bool {
        matches!(self, Self::Command | Self::Each | Self::Shell | Self::Script | Self::Print)
    }
}

/// A language whose code Snaffle looks into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    /// POSIX shell and Bash.
    Shell,
    /// Python.
    Python,
    /// JavaScript and TypeScript.
    Javascript,
    /// Perl and Ruby, whose file and process calls look alike.
    Perl,
    /// PowerShell.
    Powershell,
    /// The Windows command prompt, and batch files.
    Cmd,
}

impl Language {
    /// The language that a file's extension suggests.
    pub fn of_file(path: &str) -> Option<Self> {
        match snaffle_event::path::extension(path) {
            "sh" | "bash" | "zsh" => Some(Self::Shell),
            "py" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "ts" | "mts" => Some(Self::Javascript),
            "pl" | "rb" => Some(Self::Perl),
            "ps1" => Some(Self::Powershell),
            "bat" | "cmd" => Some(Self::Cmd),
            _ => None,
        }
    }
}
