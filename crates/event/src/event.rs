//! What happens in an agent's life.

use serde::Serialize;
use serde_json::Value;

use crate::{IdToken, Machine, named_enum};

named_enum! {
    /// The type of an event, and so a point at which hooks run.
    pub enum HookPoint {
        /// A session starts or resumes.
        SessionStart = "session_start",
        /// The host is closing the session. It may resume later.
        SessionEnd = "session_end",
        /// The agent's context was compacted.
        Compact = "compact",
        /// The agent gets a prompt.
        Prompt = "prompt",
        /// The agent submits a plan.
        Plan = "plan",
        /// A phase of work begins.
        PhaseStart = "phase_start",
        /// A phase of work ends.
        PhaseEnd = "phase_end",
        /// The model was called.
        ModelCall = "model_call",
        /// The agent wants to call a tool.
        ToolCall = "tool_call",
        /// A tool has answered.
        ToolResult = "tool_result",
        /// Something failed outside a tool.
        Error = "error",
        /// The agent states the cause of a failure.
        Diagnosis = "diagnosis",
        /// The agent wants to end its turn.
        Stop = "stop",
        /// A person's word, or the clock's. Only the runtime makes this event.
        Approval = "approval",
        /// An embedder's own event.
        Custom = "custom",
    }
}

/// One thing that happened to one agent. `Event<()>` says only who speaks, and from where.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Event<Body = EventBody> {
    /// The session's id. Sessions share no state.
    pub session: String,
    /// The agent's working directory. Without it, the session's last one applies.
    pub cwd: Option<String>,
    /// Which of the session's agents this is. The main agent has none.
    pub agent: Option<String>,
    /// The agent that started this one.
    pub parent: Option<String>,
    /// The agent's role. It holds until a later event names another.
    pub role: Option<String>,
    /// The roles of the agents above this one, the nearest first, in case they have sent no event.
    pub inherits: Vec<String>,
    /// An id that joins the sessions of one job. It holds until a later event names another.
    pub trace: Option<String>,
    /// What the agent is called across its sessions. It holds until a later event names another.
    pub agent_ref: Option<String>,
    /// The token of the person that the agent works for from now on.
    pub id_token: Option<IdToken>,
    /// Where the agent works, if that is another machine.
    pub machine: Option<Machine>,
    /// The instruction files and skill folders that the host itself gives to the agent.
    pub supplied: Vec<String>,
    /// The agent is not given the verdict, as in a replayed transcript.
    pub unguarded: bool,
    /// For a stop: how many blocks in a row the host heeds.
    pub stop_cap: Option<u32>,
    /// Milliseconds since the Unix epoch. Without it, the time of arrival applies.
    #[serde(serialize_with = "crate::wire::write_time")]
    pub time: Option<i64>,
    /// What happened.
    #[serde(flatten)]
    pub body: Body,
}

impl<Body: Default> Event<Body> {
    /// An event of a session's main agent.
    pub fn new(session: impl Into<String>, body: Body) -> Self {
        Self { session: session.into(), body, ..Self::default() }
    }
}

/// The part of an event that depends on its type.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(
    missing_docs,
    reason = "the variants mirror `HookPoint`, and docs/events.md lists the fields"
)]
pub enum EventBody {
    #[default]
    SessionStart,
    SessionEnd,
    Compact,
    Prompt {
        text: String,
    },
    Plan {
        text: String,
    },
    PhaseStart {
        phase: String,
    },
    PhaseEnd {
        phase: String,
    },
    ModelCall {
        tokens: u64,
    },
    ToolCall {
        id: Option<String>,
        tool: String,
        input: Value,
    },
    ToolResult {
        id: Option<String>,
        output: String,
        ok: Option<bool>,
        exit_code: Option<i64>,
    },
    Error {
        message: String,
        location: Option<String>,
    },
    Diagnosis {
        cause: String,
        evidence: Vec<String>,
        unrelated: bool,
    },
    Stop {
        text: String,
        waiting: bool,
    },
    Custom {
        name: String,
        payload: Value,
    },
}

impl EventBody {
    /// The hook point that this event arrives at.
    pub fn hook_point(&self) -> HookPoint {
        match self {
            Self::SessionStart => HookPoint::SessionStart,
            Self::SessionEnd => HookPoint::SessionEnd,
            Self::Compact => HookPoint::Compact,
            Self::Prompt { .. } => HookPoint::Prompt,
            Self::Plan { .. } => HookPoint::Plan,
            Self::PhaseStart { .. } => HookPoint::PhaseStart,
            Self::PhaseEnd { .. } => HookPoint::PhaseEnd,
            Self::ModelCall { .. } => HookPoint::ModelCall,
            Self::ToolCall { .. } => HookPoint::ToolCall,
            Self::ToolResult { .. } => HookPoint::ToolResult,
            Self::Error { .. } => HookPoint::Error,
            Self::Diagnosis { .. } => HookPoint::Diagnosis,
            Self::Stop { .. } => HookPoint::Stop,
            Self::Custom { .. } => HookPoint::Custom,
        }
    }
}

/// The names that a policy may use for a tool. Hosts put `mcp__SERVER__` before an MCP tool's own.
pub fn tool_names(tool: &str) -> impl Iterator<Item = &str> {
    let own = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")).map(|(_, own)| own);
    [tool].into_iter().chain(own)
}
