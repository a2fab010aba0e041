//! Plays Claude Code's side of the hook protocol, with a new process for each event.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

pub(crate) const FAILURE: &str = "Exit code 1\n___ test_total ___\n>   assert total([100]) == 81\n\
    E   assert 90 == 81\ntests/test_cart.py:4: AssertionError\n=== 1 failed in 0.1s ===";

pub(crate) struct Agent<'a> {
    pub(crate) sandbox: &'a Sandbox,
    pub(crate) session: &'a str,
    pub(crate) cwd: PathBuf,
}

/// The hook's answer.
#[derive(Debug)]
pub(crate) struct Reply(pub(crate) Value);

impl Reply {
    /// `deny`, `ask`, `block`, or `none`.
    pub(crate) fn decision(&self) -> &str {
        let specific = self.0["hookSpecificOutput"]["permissionDecision"].as_str();
        specific.or(self.0["decision"].as_str()).unwrap_or("none")
    }

    #[track_caller]
    pub(crate) fn lacks(&self, text: &str) {
        assert!(!self.0.to_string().contains(text), "{text:?} in {:#}", self.0);
    }

    #[track_caller]
    pub(crate) fn expect(&self, decision: &str, texts: &[&str]) {
        assert_eq!(self.decision(), decision, "{:#}", self.0);
        for text in texts {
            assert!(self.0.to_string().contains(text), "no {text:?} in {:#}", self.0);
        }
    }
}

impl Sandbox {
    /// An initialised project with a little Python in it.
    pub(crate) fn shop() -> Self {
        let sandbox = Self::new();
        sandbox.write("src/cart.py", "def total(prices):\n    return sum(prices) * 0.9\n");
        sandbox.write("tests/test_cart.py", "from cart import total\n");
        sandbox.write("README.md", "# Shop\n");
        let ran = sandbox.run(&["init", "--host", "claude-code"]);
        assert_eq!(ran.status, Some(0), "{ran:?}");
        sandbox
    }

    pub(crate) fn agent<'a>(&'a self, session: &'a str) -> Agent<'a> {
        Agent { sandbox: self, session, cwd: self.project.clone() }
    }
}

impl Agent<'_> {
    pub(crate) fn send(&self, event: &str, mut fields: Value) -> Reply {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = self.session.into();
        fields["cwd"] = self.cwd.to_str().into();
        let mut hook = self.sandbox.snaffle(&["hook", "claude-code", event]);
        Reply(Ran::with_input(&mut hook, fields.to_string().as_bytes()).json())
    }

    pub(crate) fn call(&self, tool: &str, input: Value) -> Reply {
        self.send(
            "PreToolUse",
            json!({ "tool_name": tool, "tool_input": input, "tool_use_id": "t" }),
        )
    }

    pub(crate) fn answer(&self, response: Value) -> Reply {
        self.send("PostToolUse", json!({ "tool_use_id": "t", "tool_response": response }))
    }

    pub(crate) fn propose(&self, command: &str) -> Reply {
        self.call("Bash", json!({ "command": command }))
    }

    /// A command that is let through and succeeds.
    #[track_caller]
    pub(crate) fn succeed(&self, command: &str, output: &str) -> Reply {
        self.propose(command).expect("none", &[]);
        self.answer(json!({ "stdout": output, "stderr": "", "interrupted": false }))
    }

    #[track_caller]
    pub(crate) fn fail(&self, command: &str, error: &str) -> Reply {
        self.propose(command).expect("none", &[]);
        self.send("PostToolUseFailure", json!({ "tool_use_id": "t", "error": error }))
    }

    pub(crate) fn read(&self, file: &str) {
        self.call("Read", json!({ "file_path": self.cwd.join(file) })).expect("none", &[]);
        self.answer(json!({ "type": "text", "file": { "content": "..." } }));
    }

    /// Proposes an edit, and reports it done unless it is blocked.
    pub(crate) fn edit(&self, file: &str, old: &str, new: &str) -> Reply {
        self.change(
            "Edit",
            json!({ "file_path": self.cwd.join(file), "old_string": old, "new_string": new }),
            || (),
        )
    }

    /// Proposes a whole file, and writes it unless that is blocked.
    pub(crate) fn write(&self, file: &str, content: &str) -> Reply {
        let path = self.cwd.join(file);
        self.change("Write", json!({ "file_path": path, "content": content }), || {
            drop(self.sandbox.write(&path, content))
        })
    }

    fn change(&self, tool: &str, input: Value, apply: impl FnOnce()) -> Reply {
        let reply = self.call(tool, input);
        if reply.decision() == "none" {
            apply();
            self.answer(json!({ "structuredPatch": [] }));
        }
        reply
    }

    pub(crate) fn prompt(&self, text: &str) -> Reply {
        self.send("UserPromptSubmit", json!({ "prompt": text }))
    }

    pub(crate) fn stop(&self, text: &str) -> Reply {
        self.send("Stop", json!({ "last_assistant_message": text }))
    }
}
