//! Whether Codex trusts the hooks. It skips those that it does not, and says nothing.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::Obstacle;
use crate::json::Json;

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn obstacle(folder: &Path, project: &Path, hooks_file: &Path) -> Option<Obstacle> {
    let config = std::fs::read_to_string(folder.join("config.toml")).unwrap_or_default();
    let is_ours = |hook: &&Value| hook.str_at("command").contains(" hook codex ");
    let is_live = |hook: &Value| {
        hook.at("enabled") == true && matches!(hook.str_at("trustStatus"), "trusted" | "managed")
    };
    // Only Codex can tell whether a hook has changed since it was trusted.
    let listed = || {
        let hooks = list_hooks(project)?;
        let mut ours = hooks.iter().filter(is_ours).peekable();
        Some(ours.peek().is_some() && ours.all(is_live))
    };
    let is_trusted = config.contains("trusted_hash")
        && listed()
            .unwrap_or_else(|| config.contains(&format!("{}:pre_tool_use:", hooks_file.display())));
    (!is_trusted).then(|| Obstacle {
        problem: "Codex has not been told to trust these hooks, and skips them without a word"
            .into(),
        fix: "Start Codex in the project, trust the folder, and trust the hooks under /hooks."
            .into(),
    })
}

/// The hooks as Codex itself sees them, if it can be asked.
fn list_hooks(project: &Path) -> Option<Vec<Value>> {
    let mut server = Command::new("codex");
    server
        .arg("app-server")
        .current_dir(project)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut server = server.spawn().ok()?;
    let (mut input, output) = server.stdin.take().zip(server.stdout.take())?;
    let (sender, replies) = mpsc::channel::<Value>();
    std::thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        lines
            .filter_map(|line| serde_json::from_str(&line).ok())
            .try_for_each(|reply| sender.send(reply))
    });
    let mut ask = |method: &str, params: Value| {
        writeln!(input, "{}", json!({ "id": method, "method": method, "params": params })).ok()?;
        std::iter::from_fn(|| replies.recv_timeout(PATIENCE).ok())
            .find(|reply| reply.at("id") == method)
    };
    let client =
        json!({ "clientInfo": { "name": "snaffle", "version": env!("CARGO_PKG_VERSION") } });
    let reply =
        ask("initialize", client).and_then(|_| ask("hooks/list", json!({ "cwds": [project] })));
    drop(input);
    let _ = server.kill().and_then(|()| server.wait());
    reply?.at("result").at("data").at(0).at("hooks").as_array().cloned()
}
