//! Where the hosts' hooks are, for `init`, `uninstall` and `doctor`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use snaffle::{Error, Project};
use snaffle_hosts::{HOSTS, Host, InstallScope, Obstacle};

/// Reads a host's name on the command line.
pub(super) fn host_parser() -> impl TypedValueParser<Value = &'static dyn Host> {
    PossibleValuesParser::from(HOSTS.map(|host| host.name()))
        .try_map(|name| snaffle_hosts::host(&name).ok_or("there is no such host"))
}

/// The user's home, and the project of the current folder.
pub(super) struct Places {
    pub(super) home: PathBuf,
    pub(super) project: Project,
}

/// The file that holds one host's hooks at one scope, whether or not it exists.
pub(super) struct Installation {
    pub(super) host: &'static dyn Host,
    pub(super) scope: InstallScope,
    pub(super) file: PathBuf,
    pub(super) text: String,
}

impl Places {
    pub(super) fn current() -> Result<Self> {
        Ok(Self { home: env::home_dir().ok_or(Error::NoHome)?, project: super::current_project() })
    }

    pub(super) fn root(&self) -> &Path {
        Path::new(&self.project.root)
    }

    /// The hosts whose program is on the path, or whose folder is in the home or the project.
    pub(super) fn detect(&self) -> Vec<&'static dyn Host> {
        let path = env::var_os("PATH").unwrap_or_default();
        let is_here = |host: &&dyn Host| {
            let programs = env::split_paths(&path).map(|folder| folder.join(host.program()));
            let mut signs = programs
                .flat_map(|file| ["", "exe", "cmd"].map(|ending| file.with_extension(ending)));
            signs.any(|sign| sign.is_file())
                || host.folder(&self.home).is_dir()
                || self.root().join(format!(".{}", host.program())).is_dir()
        };
        HOSTS.into_iter().filter(is_here).collect()
    }

    pub(super) fn installation(
        &self,
        host: &'static dyn Host,
        scope: InstallScope,
    ) -> Result<Installation> {
        let file = host.hooks_at(&self.home, self.root(), scope);
        Ok(Installation { host, scope, text: read_or_empty(&file)?, file })
    }

    pub(super) fn obstacles(&self, installation: &Installation) -> Vec<Obstacle> {
        installation.host.obstacles(&self.home, self.root(), installation.scope)
    }
}

impl Installation {
    /// Each of Snaffle's hooks in it: its event, and its command.
    pub(super) fn hooks(&self) -> Result<Vec<(String, String)>> {
        let hooks = self.host.hooks_file().installed(self.host, &self.text);
        hooks.with_context(|| format!("{} cannot be read", self.file.display()))
    }

    pub(super) fn unchanged(&self) -> String {
        format!("{} is left unchanged", self.file.display())
    }

    /// The command that would put it right.
    pub(super) fn init_command(&self) -> String {
        let user = if self.scope == InstallScope::User { " --user" } else { "" };
        format!("snaffle init --host {}{user}", self.host.name())
    }
}

pub(super) fn read_or_empty(file: &Path) -> Result<String> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match fs::read_to_string(file) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(String::new()),
        text => text.with_context(|| format!("{} cannot be read", file.display())),
    }
}
