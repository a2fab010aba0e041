//! A scratch home and project in which to run the real binary.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Sandbox {
    _folder: TempDir,
    pub(crate) home: PathBuf,
    /// Its name has a space, as real ones do.
    pub(crate) project: PathBuf,
}

impl Sandbox {
    /// A git repository with no Snaffle files.
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(folder.path()).unwrap().join("home");
        let project = home.join("my project");
        fs::create_dir_all(project.join(".git")).unwrap();
        Self { _folder: folder, home, project }
    }

    pub(crate) fn write(&self, file: impl AsRef<Path>, text: &str) -> PathBuf {
        let path = self.project.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub(crate) fn ledger(&self) -> PathBuf {
        self.home.join(".local/share/snaffle/ledger.db")
    }

    /// Once this folder exists it is the whole path, so that no coding agent of this machine's can be found.
    pub(crate) fn bin(&self) -> PathBuf {
        self.home.with_file_name("bin")
    }

    /// Puts this machine's `programs` into [`bin`](Self::bin).
    #[cfg(unix)]
    pub(crate) fn provide(&self, programs: &[&str]) {
        fs::create_dir_all(self.bin()).unwrap();
        let path = std::env::var_os("PATH").unwrap();
        // Version managers' wrappers need the real home, so the system's folders come first.
        let folders: Vec<_> = ["/usr/bin".into(), "/bin".into()]
            .into_iter()
            .chain(std::env::split_paths(&path))
            .collect();
        for program in programs {
            let found =
                folders.iter().map(|folder| folder.join(program)).find(|file| file.is_file());
            let found = found.unwrap_or_else(|| panic!("{program} is not installed"));
            std::os::unix::fs::symlink(found, self.bin().join(program)).unwrap();
        }
    }

    /// `program`, with an environment that leads nowhere near the real home.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let path =
            if self.bin().exists() { self.bin().into() } else { std::env::var_os("PATH").unwrap() };
        command.env_clear().env("HOME", &self.home).env("PATH", path);
        command.env("SNAFFLE_TEST_DEADLINE", "600");
        command
            .current_dir(&self.project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn snaffle(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_snaffle"));
        command.args(args);
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        Ran::with_input(&mut self.snaffle(args), b"")
    }
}

/// A finished process.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Ran {
    pub(crate) fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        // A process that refuses its input may close the pipe first.
        let _ = child.stdin.take().unwrap().write_all(input);
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        Self {
            status: status.code(),
            out: String::from_utf8(stdout).unwrap(),
            err: String::from_utf8(stderr).unwrap(),
        }
    }

    /// The output of a successful run, as JSON. No output is `null`.
    pub(crate) fn json(&self) -> Value {
        assert_eq!(self.status, Some(0), "{}{}", self.out, self.err);
        if self.out.is_empty() { Value::Null } else { serde_json::from_str(&self.out).unwrap() }
    }
}
