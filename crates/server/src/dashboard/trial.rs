//! Tries a command against the policy. Nothing is run or recorded.

use askama::Template;
use serde_json::json;
use snaffle_event::{Event, EventBody, parse_json};
use snaffle_runtime::{Explanation, Project};

use super::{Frame, Page};
use crate::App;

#[derive(Template)]
#[template(path = "try.html")]
struct Trial {
    frame: Frame,
    project: String,
    roles: Vec<String>,
    result: Option<Result<Explanation, String>>,
}

pub(super) fn page(app: &App, frame: Frame) -> Page {
    let project = Project::at(&app.folder);
    let roles = app.runtime.with_policy(&project, |policy| policy.roles.to_vec());
    // A browser ends each line of a form's text with a carriage return.
    let written = frame.get("command").replace("\r\n", "\n");
    let role = frame.get("as");
    let explain = || {
        let unreadable = |error| format!("The tool's arguments are {error}");
        let (tool, input) = match frame.get("tool").trim() {
            "" => ("Bash", json!({ "command": written })),
            tool => (tool, parse_json(written.as_bytes()).map_err(unreadable)?),
        };
        let event = Event {
            cwd: Some(project.root.clone()),
            role: (!role.is_empty()).then(|| role.to_owned()),
            ..Event::new("try", EventBody::ToolCall { id: None, tool: tool.to_owned(), input })
        };
        app.runtime.explain(&event).map_err(|error| error.to_string())
    };
    let result = (!written.trim().is_empty()).then(explain);
    Ok(Trial { frame, project: project.root, roles, result }.render()?)
}
