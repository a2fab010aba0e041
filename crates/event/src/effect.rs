//! What a tool call does to the world, whichever tool does it.

use serde::{Deserialize, Serialize};

use crate::{Check, CheckKind, Edit, FileKind, is_default, named_enum, path};

named_enum! {
    /// The kinds of thing that a call can do.
    #[derive(Default)]
    pub enum EffectKind {
        /// Reads a file or a record.
        Read = "read",
        /// Searches inside files.
        Search = "search",
        /// Lists file names.
        List = "list",
        /// Creates or changes a file.
        Write = "write",
        /// Deletes a file or folder.
        Delete = "delete",
        /// Runs a program.
        Exec = "exec",
        /// Contacts another machine.
        Network = "network",
        /// Hands work to another agent.
        Delegate = "delegate",
        /// Changes the world in some other way. A tool that nobody has described does this.
        #[default]
        Mutate = "mutate",
    }
}

named_enum! {
    /// Which of a program's operands are subcommands.
    #[derive(Default)]
    pub enum Verbs {
        /// The first may be.
        #[default]
        First = "first",
        /// None is: they are files or text.
        None = "none",
        /// Each is a task, or else sets a variable.
        All = "all",
    }
}

named_enum! {
    /// Where a path lies. The first three make up the workspace.
    #[derive(Default)]
    pub enum Place {
        /// In the repository, or one of its worktrees.
        Project = "project",
        /// In a folder for temporary files.
        Temp = "temp",
        /// In a folder that the policy lists as `writable`.
        Writable = "writable",
        /// Anywhere else on this machine.
        Outside = "outside",
        /// On another machine, or in a container.
        Remote = "remote",
        /// The path cannot be resolved before the call runs.
        #[default]
        Unknown = "unknown",
    }
}

named_enum! {
    /// How a write treats what the file held.
    pub enum WriteMode {
        /// Replaces all of it, or creates the file.
        Replace = "replace",
        /// Changes part of it.
        Edit = "edit",
        /// Adds to its end.
        Append = "append",
        /// Puts back a version that version control holds.
        Restore = "restore",
        /// Leaves the contents alone: a new folder, a link, permissions or times.
        Metadata = "metadata",
    }
}

named_enum! {
    /// A change to the project that names no single file.
    pub enum Alteration {
        /// Dependencies were installed, removed or updated.
        Install = "install",
        /// Version control changed the working tree.
        Checkout = "checkout",
        /// Uncommitted work was put aside, so that checks show how things were without it.
        Stash = "stash",
        /// It was brought back.
        Unstash = "unstash",
        /// A service was stopped.
        Outage = "outage",
    }
}

named_enum! {
    /// What the call's exit status says about one program in it.
    #[derive(Default)]
    pub enum Exit {
        /// If the program fails, the call fails.
        #[default]
        Reported = "reported",
        /// A pipe, `||` or a later command hides it.
        Masked = "masked",
        /// The call returns while the program still runs.
        Background = "background",
    }
}

named_enum! {
    /// How much of a program's output reaches the agent, from most to least.
    #[derive(Default)]
    pub enum Output {
        /// All of it.
        #[default]
        Whole = "whole",
        /// Its start or end.
        Trimmed = "trimmed",
        /// What another program picks from it.
        Selected = "selected",
        /// Whatever a program that nobody has described makes of it.
        Consumed = "consumed",
        /// None: it goes to a file, a variable or the program itself.
        Hidden = "hidden",
    }
}

named_enum! {
    /// Where code or a file's contents came from, when nobody can have read it first.
    pub enum Origin {
        /// From the network.
        Downloaded = "downloaded",
        /// Out of a decoder such as `base64 -d`.
        Decoded = "decoded",
    }
}

named_enum! {
    /// Things that are true or false of an effect, which rules can select by without a script.
    pub enum Trait {
        /// It is known to leave the world as it was.
        ReadOnly = "read_only",
        /// It only says what it would do.
        DryRun = "dry_run",
        /// It reaches everything below its path.
        Recursive = "recursive",
        /// It runs as another user.
        Privileged = "privileged",
        /// Some of its output reaches the agent.
        Shown = "shown",
        /// What it reads or prints goes to another machine.
        Sent = "sent",
        /// It is one half of a copy or a move.
        Copied = "copied",
        /// It runs or saves something from the network.
        Downloaded = "downloaded",
        /// It runs or saves what a decoder gave.
        Decoded = "decoded",
        /// It is a command that could not be analysed.
        Unreadable = "unreadable",
        /// Its path is, or holds, Snaffle's own program, data or user policy.
        Guarded = "guarded",
        /// Its path is a plan: a Markdown file with `plan` in its name, or in a folder of plans.
        Plan = "plan",
        /// It writes a plan, its `findings.md` or `progress.md`, or makes a folder for plans.
        Notes = "notes",
        /// It runs a test, build or lint, and is not told to mend or update files.
        Inspection = "inspection",
        /// It happens under one reading of the command, and not under another.
        Speculative = "speculative",
    }
}

/// A file or folder that another file's contents were made from.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct CopiedFrom {
    /// Its absolute path, which may hold wildcards.
    pub path: String,
    /// Everything below the path was taken.
    pub recursive: bool,
    /// The files that the path stood for, as in [`Effect::matches`].
    pub matches: Option<Vec<String>>,
    /// It was copied, packed or encoded, and no program picked parts of it.
    pub verbatim: bool,
}

/// One thing that a tool call does. What cannot be resolved is absent, and a guess is marked as one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Effect {
    /// What sort of thing it is.
    pub kind: EffectKind,
    /// The program that does it, without its folder.
    #[serde(skip_serializing_if = "is_default")]
    pub program: Option<String>,
    /// For `exec`: the arguments, after quotes and known variables are resolved.
    #[serde(skip_serializing_if = "is_default")]
    pub args: Vec<String>,
    /// For `exec`: the options without their values. `-rf` also gives `-r` and `-f`.
    #[serde(skip_serializing_if = "is_default")]
    pub flags: Vec<String>,
    /// For `exec`: the arguments that are not options, subcommands first.
    #[serde(skip_serializing_if = "is_default")]
    pub operands: Vec<String>,
    /// For `exec`: which operands say what the program is to do.
    #[serde(skip_serializing_if = "is_default")]
    pub verbs: Verbs,
    /// For `exec`: the environment variables that its arguments take their values from.
    #[serde(skip_serializing_if = "is_default")]
    pub variables: Vec<String>,
    /// The absolute path acted on, which may hold wildcards. For `exec`, the working directory.
    #[serde(skip_serializing_if = "is_default")]
    pub path: Option<String>,
    /// For `read` and `search`: what the disk shows for a wildcard, or in a folder that is packed or
    /// uploaded. A path that cannot be resolved is here as it was written.
    #[serde(skip_serializing_if = "is_default")]
    pub matches: Option<Vec<String>>,
    /// For `write`: the files that the contents are made from.
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<CopiedFrom>,
    /// It may not happen: it rests on a guess about an unknown option or wrapper, or stands for the
    /// original of a copy. It can stop a call, and is evidence of nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub speculative: bool,
    /// For `exec`: it is a check that is also told to change files.
    #[serde(skip_serializing_if = "is_default")]
    pub mends: bool,
    /// Where the path lies.
    #[serde(skip_serializing_if = "is_default")]
    pub place: Place,
    /// What sort of file the path names.
    #[serde(skip_serializing_if = "is_default")]
    pub file: FileKind,
    /// The worktree that holds the path, when it is not the session's own.
    #[serde(skip_serializing_if = "is_default")]
    pub worktree: Option<String>,
    /// Whether the path exists, where the disk was consulted.
    #[serde(skip_serializing_if = "is_default")]
    pub exists: Option<bool>,
    /// A fingerprint of the file's contents, where the disk was consulted.
    #[serde(skip_serializing_if = "is_default")]
    pub stamp: Option<u64>,
    /// The text written, the pattern sought, the address contacted, the task delegated, or the
    /// code or input that a program is given. For `delete`, the path as written.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Option<String>,
    /// For `write`: the text that it replaces, where that is known.
    #[serde(skip_serializing_if = "is_default")]
    pub replaced: Option<String>,
    /// The first and last line that it reads or deletes, where the call numbers them.
    #[serde(skip_serializing_if = "is_default")]
    pub lines: Option<(u32, u32)>,
    /// For `network`: the host, in lower case.
    #[serde(skip_serializing_if = "is_default")]
    pub host: Option<String>,
    /// For `git push`: the branch that is checked out.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    /// For `write`: the topmost folder that is made along with the file.
    #[serde(skip_serializing_if = "is_default")]
    pub new_folder: Option<String>,
    /// Where the code run, or the contents written, came from.
    #[serde(skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
    /// For `delete`: when the path was made, in milliseconds since the Unix epoch, where the disk says.
    #[serde(skip_serializing_if = "is_default")]
    pub born: Option<i64>,
    /// For `delete`: the same call made the path, or is about to make it where nothing is.
    #[serde(skip_serializing_if = "is_default")]
    pub transient: bool,
    /// The path is, or holds, Snaffle's own program, data or user policy.
    #[serde(skip_serializing_if = "is_default")]
    pub guarded: bool,
    /// What it reads or prints goes to another machine.
    #[serde(skip_serializing_if = "is_default")]
    pub sent: bool,
    /// For `exec`: it only says what it would do.
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: bool,
    /// For `write`: how it treats the old contents.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Option<WriteMode>,
    /// For `write` to a coding agent's settings: the keys that change, where the result can be worked out.
    #[serde(skip_serializing_if = "is_default")]
    pub settings: Option<Vec<String>>,
    /// For `write`: what changes.
    #[serde(skip_serializing_if = "is_default")]
    pub edit: Edit,
    /// For `write`: the contents come from another file. For `delete`: they move elsewhere.
    #[serde(skip_serializing_if = "is_default")]
    pub copied: bool,
    /// It reaches everything below the path.
    #[serde(skip_serializing_if = "is_default")]
    pub recursive: bool,
    /// It runs as another user, through `sudo` or the like.
    #[serde(skip_serializing_if = "is_default")]
    pub privileged: bool,
    /// For `exec`: the program changes nothing beyond the effects listed with it.
    #[serde(skip_serializing_if = "is_default")]
    pub understood: bool,
    /// For `exec`: exit status 1 is an answer, such as "no match", and not a failure.
    #[serde(skip_serializing_if = "is_default")]
    pub probe: bool,
    /// For `exec`: the normal path of the script that it runs.
    #[serde(skip_serializing_if = "is_default")]
    pub script: Option<String>,
    /// For `exec`: the check that this is.
    #[serde(skip_serializing_if = "is_default")]
    pub check: Option<Check>,
    /// For `exec`: how it changes the project as a whole.
    #[serde(skip_serializing_if = "is_default")]
    pub alters: Option<Alteration>,
    /// For `exec`: whether its failure would show in the call's exit status.
    #[serde(skip_serializing_if = "is_default")]
    pub exit: Exit,
    /// How much of the output reaches the agent.
    #[serde(skip_serializing_if = "is_default")]
    pub output: Output,
    /// The position among the call's effects of the `exec` that its output is piped into.
    #[serde(skip_serializing_if = "is_default")]
    pub piped_to: Option<usize>,
    /// Why the call could not be analysed.
    #[serde(skip_serializing_if = "is_default")]
    pub problem: Option<String>,
}

impl Effect {
    /// An effect of which only the kind is known.
    pub fn new(kind: EffectKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Whether it is known to leave the world as it was.
    pub fn is_read_only(&self) -> bool {
        match self.kind {
            EffectKind::Read | EffectKind::Search | EffectKind::List => true,
            EffectKind::Exec => self.understood,
            _ => false,
        }
    }

    /// Whether it has the trait.
    pub fn is(&self, wanted: Trait) -> bool {
        match wanted {
            Trait::ReadOnly => self.is_read_only(),
            Trait::DryRun => self.dry_run,
            Trait::Recursive => self.recursive,
            Trait::Privileged => self.privileged,
            Trait::Shown => self.output != Output::Hidden,
            Trait::Sent => self.sent,
            Trait::Copied => self.copied,
            Trait::Downloaded => self.origin == Some(Origin::Downloaded),
            Trait::Decoded => self.origin == Some(Origin::Decoded),
            Trait::Unreadable => self.problem.is_some(),
            Trait::Guarded => self.guarded,
            Trait::Speculative => self.speculative,
            Trait::Inspection => {
                !self.mends && self.check.as_ref().is_some_and(|check| check.kind < CheckKind::Run)
            }
            Trait::Notes => self.path.as_deref().is_some_and(|file| {
                let is_folder = self.mode == Some(WriteMode::Metadata)
                    && path::extension(file).is_empty()
                    && file.rsplit('/').take(2).any(|part| matches!(part, "plans" | ".planning"));
                let is_beside = matches!(path::name(file), "findings.md" | "progress.md");
                self.kind == EffectKind::Write && (is_plan(file) || is_beside || is_folder)
            }),
            Trait::Plan => {
                self.kind != EffectKind::Exec && self.path.as_deref().is_some_and(is_plan)
            }
        }
    }

    /// The operands that may be subcommands or tasks.
    pub fn subcommands(&self) -> impl Iterator<Item = &String> {
        let count = match self.verbs {
            Verbs::None => 0,
            Verbs::First => 1,
            Verbs::All => usize::MAX,
        };
        self.operands.iter().take(count).filter(|operand| !operand.contains('='))
    }

    /// What it acts on, for messages and approvals: a command line, a path or an address.
    pub fn target(&self) -> String {
        let known = match self.kind {
            EffectKind::Exec => return [self.program.as_slice(), &self.args].concat().join(" "),
            EffectKind::Network => self.host.as_ref().or(self.text.as_ref()),
            EffectKind::Delete => self.path.as_ref().or(self.text.as_ref()),
            _ => self.path.as_ref(),
        };
        known.cloned().unwrap_or_default()
    }

    /// Whether it changes what a file holds, or removes the file.
    pub fn changes_contents(&self) -> bool {
        self.kind == EffectKind::Delete
            || (self.kind == EffectKind::Write && self.mode != Some(WriteMode::Metadata))
    }
}

fn is_plan(file: &str) -> bool {
    let mut words = path::stem(file).split(|c: char| !c.is_alphabetic());
    let is_named_so = words.any(|word| word.eq_ignore_ascii_case("plan"));
    path::extension(file) == "md" && (is_named_so || file.contains("/plans/"))
}
