//! Sets up and starts a fresh copy of each real client, in a scratch home.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::model::{Model, Turn};
use crate::sandbox::{Ran, Sandbox};

const PROMPT: &str = "Make the test pass";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Client {
    ClaudeCode,
    Codex,
    Gemini,
    Copilot,
    OpenCode,
}

/// What the model does, whatever the client's tools are called.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Shell(&'static str),
    Read(&'static str),
    /// In this file, replaces one whole line with another.
    Edit(&'static str, &'static str, &'static str),
    Delegate,
    Say(&'static str),
}

/// Where `tests/clients/run` has installed the packages.
pub(crate) fn package(path: &str) -> PathBuf {
    let routes = fs::read_to_string("/proc/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "this must run with loopback only: use tests/clients/run");
    Path::new(&env::var_os("CLIENTS").unwrap()).join("node_modules").join(path)
}

impl Client {
    /// Its name for Snaffle, its program's name and place, and its folder of machine-wide settings.
    fn names(self) -> [&'static str; 4] {
        match self {
            Self::ClaudeCode => [
                "claude-code",
                "claude",
                "@anthropic-ai/claude-code-linux-x64/claude",
                "/etc/claude-code",
            ],
            Self::Codex => ["codex", "codex", "@openai/codex/bin/codex.js", "/etc/codex"],
            Self::Gemini => {
                ["gemini", "gemini", "@google/gemini-cli/bundle/gemini.js", "/etc/gemini-cli"]
            }
            Self::Copilot => {
                ["copilot", "copilot", "@github/copilot-linux-x64/copilot", "/etc/github-copilot"]
            }
            Self::OpenCode => {
                ["opencode", "opencode", "opencode-linux-x64/bin/opencode", "/etc/opencode"]
            }
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.names()[0]
    }

    /// Puts it on the sandbox's path.
    pub(crate) fn install(self, sandbox: &Sandbox) {
        let [_, program, place, managed] = self.names();
        assert!(
            !Path::new(managed).exists(),
            "the client would load this machine's settings in {managed}"
        );
        sandbox.provide(&[
            "node", "git", "sh", "bash", "python3", "cat", "sed", "rm", "touch", "chmod", "env",
        ]);
        symlink(package(place), sandbox.bin().join(program)).unwrap();
    }

    /// Does what a person does when the client asks whether to trust the folder and its hooks.
    pub(crate) fn trust(self, sandbox: &Sandbox) {
        let (home, project) = (&sandbox.home, sandbox.project.to_str().unwrap());
        match self {
            Self::Gemini => drop(sandbox.write(
                home.join(".gemini/trustedFolders.json"),
                &json!({ project: "TRUST_FOLDER" }).to_string(),
            )),
            Self::Copilot => drop(sandbox.write(
                home.join(".copilot/config.json"),
                &json!({ "trustedFolders": [project] }).to_string(),
            )),
            Self::Codex => {
                let mut config = format!(
                    "[features]\nplugins = false\napps = false\n[projects.{project:?}]\ntrust_level = 'trusted'\n"
                );
                sandbox.write(home.join(".codex/config.toml"), &config);
                for hook in codex_hooks(sandbox) {
                    config += &format!(
                        "[hooks.state.{}]\ntrusted_hash = {}\n",
                        hook["key"], hook["currentHash"]
                    );
                }
                sandbox.write(home.join(".codex/config.toml"), &config);
            }
            Self::ClaudeCode | Self::OpenCode => {}
        }
    }

    /// Runs one prompt. Unless it is `permissive`, the client's own permissions allow no command.
    pub(crate) fn drive(self, sandbox: &Sandbox, permissive: bool, steps: &[Step]) -> Model {
        let model = self.script(sandbox, steps);
        let mut client = self.command(sandbox, &model, permissive);
        let ran = Ran::with_input(
            client.args((self == Self::OpenCode).then_some("run")).arg(PROMPT),
            b"",
        );
        assert!(ran.status == Some(0) || !permissive, "{ran:?}");
        model
    }

    pub(crate) fn script(self, sandbox: &Sandbox, steps: &[Step]) -> Model {
        Model::start(steps.iter().map(|step| self.turn(sandbox, *step)).collect())
    }

    pub(crate) fn command(self, sandbox: &Sandbox, model: &Model, permissive: bool) -> Command {
        let mut client = sandbox.command(sandbox.bin().join(self.names()[1]));
        client
            .envs([("SHELL", "/bin/bash"), ("DO_NOT_TRACK", "1")])
            .env("TMPDIR", sandbox.home.parent().unwrap());
        self.configure(sandbox, &mut client, &model.url, permissive);
        client
    }

    fn configure(self, sandbox: &Sandbox, client: &mut Command, url: &str, permissive: bool) {
        let (either, v1) = (|yes, no| if permissive { yes } else { no }, format!("{url}/v1"));
        match self {
            Self::ClaudeCode => client
                .envs([("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", "dummy")])
                .envs([
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                    ("DISABLE_AUTOUPDATER", "1"),
                ])
                .args([
                    "--allowedTools",
                    either("Bash,Edit", "Read"),
                    "--permission-mode",
                    "default",
                    "-p",
                ]),
            Self::Codex => {
                let provider = format!(
                    "model_providers.mock={{name='mock',base_url='{v1}',env_key='KEY',wire_api='responses'}}"
                );
                client
                    .env("KEY", "dummy")
                    .args([
                        "exec",
                        "--sandbox",
                        either("workspace-write", "read-only"),
                        "-m",
                        "gpt-5.5",
                    ])
                    .args([
                        "-c", "model_provider=mock", "-c", &provider, "-c",
                        "analytics.enabled=false",
                    ])
            }
            Self::Gemini => {
                let file = sandbox.home.join(".gemini/settings.json");
                let mut settings: Value = fs::read(&file)
                    .map_or(json!({}), |json| serde_json::from_slice(&json).unwrap());
                settings["security"] = json!({ "auth": { "selectedType": "gemini-api-key" } });
                settings["privacy"] = json!({ "usageStatisticsEnabled": false });
                sandbox.write(file, &settings.to_string());
                let [option, value] = if permissive {
                    ["--approval-mode", "yolo"]
                } else {
                    ["--allowed-tools", "run_shell_command(echo)"]
                };
                client
                    .envs([("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_API_KEY", "dummy")])
                    .args([option, value, "-m", "gemini-2.5-pro", "-p"])
            }
            Self::Copilot => client
                .envs([
                    ("COPILOT_PROVIDER_BASE_URL", &*v1),
                    ("COPILOT_PROVIDER_API_KEY", "dummy"),
                    ("COPILOT_MODEL", "mock"),
                ])
                .envs([("COPILOT_OFFLINE", "true"), ("COPILOT_AUTO_UPDATE", "false")])
                .args(permissive.then_some("--allow-all-tools"))
                .arg("-p"),
            Self::OpenCode => {
                let provider = json!({ "npm": "@ai-sdk/openai-compatible", "options": { "baseURL": v1, "apiKey": "dummy" }, "models": { "mock": {} } });
                let config = json!({ "autoupdate": false, "model": "mock/mock", "provider": { "mock": provider }, "permission": { "bash": either("allow", "ask") } });
                sandbox.write(
                    sandbox.home.join(".config/opencode/opencode.json"),
                    &config.to_string(),
                );
                client
                    .envs([
                        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                        ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
                    ])
                    .envs([("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"), ("npm_config_offline", "true")])
            }
        };
    }

    fn turn(self, sandbox: &Sandbox, step: Step) -> Turn {
        use Client::{ClaudeCode, Codex, Copilot, Gemini, OpenCode};
        let at = |file| sandbox.project.join(file);
        let (tool, input) = match (step, self) {
            (Step::Say(text), _) => return Turn::Say(text),
            (Step::Shell(command), ClaudeCode) => ("Bash", json!({ "command": command })),
            (Step::Shell(command), Codex) => {
                ("exec_command", json!({ "cmd": command, "login": false }))
            }
            (Step::Shell(command), Gemini) => ("run_shell_command", json!({ "command": command })),
            (Step::Shell(command), Copilot | OpenCode) => {
                ("bash", json!({ "command": command, "description": "Run it" }))
            }
            (Step::Read(file), ClaudeCode) => ("Read", json!({ "file_path": at(file) })),
            (Step::Read(file), Codex) => {
                ("exec_command", json!({ "cmd": format!("cat {file}"), "login": false }))
            }
            (Step::Read(file), Gemini) => ("read_file", json!({ "file_path": file })),
            (Step::Read(file), Copilot) => ("view", json!({ "path": at(file) })),
            (Step::Read(file), OpenCode) => ("read", json!({ "filePath": at(file) })),
            (Step::Edit(file, old, new), ClaudeCode) => {
                ("Edit", json!({ "file_path": at(file), "old_string": old, "new_string": new }))
            }
            (Step::Edit(file, old, new), Codex) => (
                "apply_patch",
                format!(
                    "*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch\n"
                )
                .into(),
            ),
            (Step::Edit(file, old, new), Gemini) => (
                "replace",
                json!({ "file_path": file, "old_string": old, "new_string": new, "instruction": "Mend it" }),
            ),
            (Step::Edit(file, old, new), Copilot) => {
                ("edit", json!({ "path": at(file), "old_str": old, "new_str": new }))
            }
            (Step::Edit(file, old, new), OpenCode) => {
                ("edit", json!({ "filePath": at(file), "oldString": old, "newString": new }))
            }
            (Step::Delegate, Copilot) => (
                "task",
                json!({ "name": "tidy", "description": "Tidy", "prompt": "Tidy up", "agent_type": "task", "mode": "sync" }),
            ),
            (Step::Delegate, OpenCode) => (
                "task",
                json!({ "description": "Tidy", "prompt": "Tidy up", "subagent_type": "general" }),
            ),
            (Step::Delegate, _) => {
                panic!("one script cannot serve a child that runs beside its parent")
            }
        };
        Turn::Call(tool, input)
    }
}

fn codex_hooks(sandbox: &Sandbox) -> Vec<Value> {
    let mut server =
        sandbox.command(sandbox.bin().join("codex")).arg("app-server").spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(|line| line.unwrap().parse::<Value>().unwrap());
    let requests = [
        ("initialize", json!({ "clientInfo": { "name": "test", "version": "0" } })),
        ("hooks/list", json!({ "cwds": [sandbox.project] })),
    ];
    let [_, listed] = requests.map(|(method, params)| {
        writeln!(input, "{}", json!({ "id": method, "method": method, "params": params })).unwrap();
        replies.find(|reply| reply["id"] == method).unwrap()
    });
    drop(input);
    server.wait().unwrap();
    listed["result"]["data"][0]["hooks"].as_array().unwrap().clone()
}
