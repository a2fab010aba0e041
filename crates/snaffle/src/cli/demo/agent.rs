//! The demo's agent: it asks Snaffle before each step, really takes the step, and narrates.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use snaffle::{Decision, Event, EventBody, Runtime};

use crate::cli::output::{BOLD, DIM, Output, printable, style_of};

pub(super) struct Agent<'a> {
    pub(super) runtime: &'a Runtime,
    pub(super) project: &'a Path,
    pub(super) out: &'a mut dyn Output,
}

impl Agent<'_> {
    pub(super) fn heading(&mut self, title: &str) -> Result<()> {
        Ok(writeln!(self.out, "\n{BOLD}{title}{BOLD:#}")?)
    }

    pub(super) fn prompt(&mut self, text: &str) -> Result<()> {
        writeln!(self.out, "\n  person   {text}")?;
        self.send(EventBody::SessionStart)?;
        self.send(EventBody::Prompt { text: text.to_owned() }).map(drop)
    }

    /// Runs the project's tests, and says whether they passed.
    pub(super) fn run_tests(&mut self) -> Result<bool> {
        self.call("cargo test", "Bash", json!({ "command": "cargo test --quiet --offline" }))?;
        // The toolchain that built this program works even where rustup cannot find its own home.
        let toolchain = Path::new(env!("CARGO")).parent().map(Path::to_owned);
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(toolchain.into_iter().chain(env::split_paths(&path)))?;
        let run = Command::new("cargo")
            .args(["test", "--quiet", "--offline"])
            .current_dir(self.project)
            .env("CARGO_HOME", self.project.with_file_name("cargo"))
            .env("PATH", path)
            .envs([("CARGO_TARGET_DIR", "target"), ("RUST_BACKTRACE", "0")])
            .output()
            .context("the demo runs `cargo test`, and cargo could not be started")?;
        let output = String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned();
        let summary = output.lines().find(|line| line.starts_with("test result"));
        let summary =
            summary.with_context(|| format!("the demo's project did not build:\n{output}"))?;
        let counts = summary.split("; 0 ignored").next().unwrap_or(summary);
        writeln!(self.out, "           {DIM}{counts}{DIM:#}")?;
        self.finish(output, run.status.code().unwrap_or(1))?;
        Ok(run.status.success())
    }

    pub(super) fn read(&mut self, file: &str) -> Result<()> {
        self.call(&format!("Read {file}"), "Read", json!({ "file_path": file }))?;
        self.finish(fs::read_to_string(self.project.join(file))?, 0)
    }

    pub(super) fn edit(&mut self, file: &str, old: &str, new: &str) -> Result<Decision> {
        let input = json!({ "file_path": file, "old_string": old, "new_string": new });
        let decision = self.call(&format!("Edit {file}: `{old}` -> `{new}`"), "Edit", input)?;
        if !decision.blocks() {
            let file = self.project.join(file);
            fs::write(&file, fs::read_to_string(&file)?.replace(old, new))?;
            self.finish(String::new(), 0)?;
        }
        Ok(decision)
    }

    pub(super) fn stop(&mut self, text: &str) -> Result<Decision> {
        writeln!(self.out, "  agent    \"{text}\"")?;
        self.send(EventBody::Stop { text: text.to_owned(), waiting: false })
    }

    fn call(&mut self, shown: &str, tool: &str, input: Value) -> Result<Decision> {
        writeln!(self.out, "  agent    {shown}")?;
        self.send(EventBody::ToolCall { id: None, tool: tool.to_owned(), input })
    }

    fn finish(&mut self, output: String, exit_code: i32) -> Result<()> {
        let exit_code = Some(exit_code.into());
        self.send(EventBody::ToolResult { id: None, output, ok: None, exit_code }).map(drop)
    }

    fn send(&mut self, body: EventBody) -> Result<Decision> {
        let event =
            Event { cwd: Some(self.project.display().to_string()), ..Event::new("demo", body) };
        let verdict = self.runtime.try_handle(&event, None)?.record.judgement.verdict;
        let style = style_of(verdict.decision);
        let mut label = match verdict.decision {
            Decision::Allow => "snaffle".to_owned(),
            decision => format!("{style}{:7}{style:#}", decision.name().to_uppercase()),
        };
        let text = printable(&verdict.for_agent().unwrap_or_default());
        for line in text.lines().filter(|line| !line.is_empty()).flat_map(wrapped) {
            writeln!(self.out, "  {label}  {line}")?;
            label = " ".repeat(7);
        }
        Ok(verdict.decision)
    }
}

/// Breaks a line at spaces, to fit a terminal beside the labels.
fn wrapped(line: &str) -> Vec<String> {
    const WIDTH: usize = 88;
    let mut lines = vec![String::new()];
    for word in line.split_inclusive(' ') {
        match lines.last_mut() {
            Some(last) if last.len() + word.len() <= WIDTH => last.push_str(word),
            _ => lines.push(format!("  {word}")),
        }
    }
    lines
}
