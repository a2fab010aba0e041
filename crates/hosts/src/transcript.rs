//! Turns the logs that hosts keep of their sessions into events.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;
use snaffle_event::{Event, EventBody, HookPoint, one_or_many};

use crate::json::Json;
use crate::{claude_code, codex, copilot, gemini};

/// How much of a transcript's end a hook looks through: first a little, which nearly always does.
const TAILS: [u64; 2] = [32 << 10, 8 << 20];
const PATIENCE: Duration = Duration::from_millis(500);
const PAUSE: Duration = Duration::from_millis(2);

/// Reads one transcript, line by line.
pub trait Transcript {
    /// The events that this line stands for. Most lines stand for none.
    fn read(&mut self, line: Value) -> Vec<Event>;

    /// The events that only the end of the file shows.
    fn finish(&mut self) -> Vec<Event> {
        Vec::new()
    }
}

/// The reader for `file`, which starts with `line`, if that is a host's transcript.
pub fn transcript(line: &Value, file: &Path) -> Option<Box<dyn Transcript>> {
    let has = |key: &&str| !line.at(*key).is_null();
    if ["sessionId", "projectHash"].iter().all(has) {
        return Some(Box::new(gemini::GeminiTranscript::new(line, file)));
    }
    let kind = line.at("type").as_str()?;
    if has(&"session") || HookPoint::ALL.iter().any(|hook| hook.name() == kind) {
        None
    } else if ["sessionId", "leafUuid", "messageId"].iter().any(has) {
        Some(Box::<claude_code::ClaudeCodeTranscript>::default())
    } else if ["payload", "timestamp"].iter().all(has) {
        Some(Box::<codex::CodexTranscript>::default())
    } else if kind.contains('.') && has(&"data") {
        Some(Box::<copilot::CopilotTranscript>::default())
    } else {
        None
    }
}

/// What `pick` makes of the last line of `file` that holds `word` and that it accepts.
pub(crate) fn latest<T>(file: &Path, word: &str, pick: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let mut file = File::open(file).ok()?;
    let length = file.metadata().ok()?.len();
    TAILS.into_iter().find_map(|size| {
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(size))).ok()?;
        file.read_to_end(&mut tail).ok()?;
        let lines = tail.rsplit(|&byte| byte == b'\n');
        let likely = lines.filter(|line| memchr::memmem::find(line, word.as_bytes()).is_some());
        likely.filter_map(|line| serde_json::from_slice(line).ok()).find_map(|line| pick(&line))
    })
}

/// As [`latest`], for a line that the host may write only after it has started the hook.
pub(crate) fn awaited<T>(file: &Path, word: &str, pick: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match latest(file, word, &pick) {
            None if file.parent().is_some_and(Path::is_dir) && Instant::now() < deadline => {
                std::thread::sleep(PAUSE)
            }
            found => return found,
        }
    }
}

/// An event of the main agent, or of its child `agent`.
pub(crate) fn of_agent(session: &str, agent: Option<String>, body: EventBody) -> Event {
    Event { parent: agent.as_ref().map(|_| "main".into()), agent, ..Event::new(session, body) }
}

pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// A message's content: a string, or blocks of which some have text.
pub(crate) fn content(value: &Value) -> String {
    let blocks = one_or_many(value).iter();
    let texts: Vec<_> = blocks.filter_map(|it| it.as_str().or(it.at("text").as_str())).collect();
    texts.join("\n")
}

pub(crate) fn time(line: &Value) -> Option<i64> {
    Some(line.at("timestamp").as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond())
}
