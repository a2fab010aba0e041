//! Gemini CLI.

mod tools;
mod transcript;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use snaffle_event::{EventBody, EventError, parse_json};
pub(crate) use transcript::GeminiTranscript;

use crate::json::Json;
use crate::request::{Sender, object, specific};
use crate::settings::{self, JsonHooks, switched_off};
use crate::tools::{call_id, mcp_name};
use crate::transcript::{content, latest};
use crate::{
    HookReply, HookRequest, HookTiming, HooksFile, Host, InstallScope, Obstacle, folder_from,
};

pub(crate) struct Gemini;

static HOOKS: JsonHooks = JsonHooks {
    has_comments: true,
    blank: "{}\n",
    entry: |command, _, seconds| json!({ "hooks": [{ "type": "command", "command": command, "timeout": seconds * 1000 }] }),
};

#[derive(Deserialize)]
struct Payload {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    cwd: Option<String>,
    transcript_path: Option<PathBuf>,
    prompt: Option<String>,
    prompt_response: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_response: Value,
    #[serde(default)]
    mcp_context: Value,
}

impl Payload {
    fn call(&mut self) -> Result<(String, Value), EventError> {
        let name = |key: &str| self.mcp_context.at(key).as_str();
        let mcp =
            name("server_name").zip(name("tool_name")).map(|(server, tool)| mcp_name(server, tool));
        let tool = mcp.or(self.tool_name.take()).ok_or(EventError::Missing("tool_name"))?;
        Ok(tools::call(tool, self.tool_input.take()))
    }

    /// The response holds all that was said for this prompt, claims that were since taken back included.
    fn last_words(&mut self) -> String {
        let all = self.prompt_response.take().unwrap_or_default();
        let said =
            |line: &Value| (line.at("type") == "gemini").then(|| content(line.at("content")));
        let last = self.transcript_path.as_deref().and_then(|file| latest(file, "gemini", said));
        last.filter(|last| !last.is_empty() && all.trim_end().ends_with(last.trim_end()))
            .unwrap_or(all)
    }
}

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn events(&self) -> &'static [(&'static str, HookTiming)] {
        &[
            ("SessionStart", HookTiming::Start),
            ("BeforeAgent", HookTiming::Prompt),
            ("BeforeTool", HookTiming::Before),
            ("AfterTool", HookTiming::After),
            ("AfterAgent", HookTiming::Stop),
            ("SessionEnd", HookTiming::End),
            // It comes before every request to the model, whether or not anything is compacted.
            ("PreCompress", HookTiming::Unused),
            ("Notification", HookTiming::Unused),
            ("BeforeModel", HookTiming::Unused),
            ("AfterModel", HookTiming::Unused),
            ("BeforeToolSelection", HookTiming::Unused),
        ]
    }

    fn read(&self, bytes: &[u8], event_name: Option<&str>) -> Result<HookRequest, EventError> {
        let mut payload: Payload = parse_json(bytes)?;
        let mut request = HookRequest::named(self, payload.hook_event_name.take(), event_name)?;
        let body = match request.name.as_str() {
            "SessionStart" => EventBody::SessionStart,
            "SessionEnd" => EventBody::SessionEnd,
            "BeforeAgent" => EventBody::Prompt { text: payload.prompt.take().unwrap_or_default() },
            "BeforeTool" => {
                let (tool, input) = payload.call()?;
                EventBody::ToolCall { id: Some(call_id(&tool, &input)), tool, input }
            }
            "AfterTool" => {
                let (tool, input) = payload.call()?;
                let shown = content(payload.tool_response.at("llmContent"));
                let failed = !payload.tool_response.at("error").is_null();
                let result = tools::outcome(call_id(&tool, &input), &tool, &shown, failed);
                request.response = shown.into();
                request.repeats_advice = true;
                result
            }
            "AfterAgent" => EventBody::Stop { text: payload.last_words(), waiting: false },
            _ => return Ok(request),
        };
        let sender = Sender { session: payload.session_id, cwd: payload.cwd, ..Sender::default() };
        let supplied = ["GEMINI.md", ".gemini/skills", ".agents/skills"];
        Ok(HookRequest { event: Some(sender.event(body, "session_id", &supplied)?), ..request })
    }

    fn write(&self, request: &HookRequest, mut reply: HookReply) -> Value {
        // Only a block's reason takes the place of an output, and the host then calls the tool failed.
        let replaced = reply.response.take().map(|response| {
            let shown = content(&response);
            reply.with_context(format!(
                "The tool ran. This is its output as Snaffle passes it on:\n{shown}"
            ))
        });
        let reason = replaced.or_else(|| reply.take_reason());
        let context = if request.stage == HookTiming::Before { None } else { reply.context };
        let specific = specific(request, [("additionalContext", context.map(Value::from))]);
        object([
            ("decision", reason.as_ref().map(|_| "deny".into())),
            ("reason", reason.map(Value::from)),
            ("hookSpecificOutput", specific),
            ("systemMessage", reply.notice.map(Value::from)),
        ])
    }

    fn shell_call(&self, session: &str, cwd: &str, command: &str) -> Value {
        json!({
            "hook_event_name": "BeforeTool", "session_id": session, "cwd": cwd,
            "tool_name": "run_shell_command", "tool_input": { "command": command },
        })
    }

    fn folder(&self, home: &Path) -> PathBuf {
        folder_from("GEMINI_CLI_HOME", home.to_owned()).join(".gemini")
    }

    fn hooks_path(&self, scope: InstallScope) -> &'static str {
        match scope {
            InstallScope::Project => ".gemini/settings.json",
            InstallScope::User => "settings.json",
        }
    }

    fn hooks_file(&self) -> &'static dyn HooksFile {
        &HOOKS
    }

    fn obstacles(&self, home: &Path, project: &Path, _: InstallScope) -> Vec<Obstacle> {
        let files =
            [project.join(".gemini/settings.json"), self.folder(home).join("settings.json")];
        let disables = |file: &&PathBuf| {
            let settings = settings::read(file);
            settings.at("hooksConfig").at("disabled").to_string().contains(" hook gemini ")
        };
        let disabled = files.iter().find(disables).map(|file| Obstacle {
            problem: format!(
                "a hook of Snaffle's is under `hooksConfig.disabled` in {}",
                file.display()
            ),
            fix: "Take it off that list.".into(),
        });
        let untrusted = (!trusts(&self.folder(home), project)).then(|| Obstacle {
            problem: "Gemini CLI does not trust this folder, and runs no hooks in it".into(),
            fix: "Start Gemini CLI in the project, and trust the folder.".into(),
        });
        let off = switched_off(&files, "/hooksConfig/enabled", false);
        off.into_iter().chain(disabled).chain(untrusted).collect()
    }

    fn transcripts(&self, home: &Path) -> PathBuf {
        self.folder(home).join("tmp")
    }
}

/// The longest path that covers the project decides.
fn trusts(folder: &Path, project: &Path) -> bool {
    let listed = settings::read(&folder.join("trustedFolders.json"));
    let covering = listed.as_object().into_iter().flatten().filter(|(path, level)| {
        let path = Path::new(path);
        let is_of_parent = *level == "TRUST_PARENT";
        project.starts_with(if is_of_parent { path.parent().unwrap_or(path) } else { path })
    });
    let nearest = covering.max_by_key(|(path, _)| path.len());
    let settings = settings::read(&folder.join("settings.json"));
    std::env::var_os("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|value| value == "true")
        || settings.at("security").at("folderTrust").at("enabled").as_bool() == Some(false)
        || nearest.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
