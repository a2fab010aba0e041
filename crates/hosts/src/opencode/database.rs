//! Reads the sessions in OpenCode's database, which it keeps in place of transcripts.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, Row};
use serde_json::Value;
use snaffle_event::{Event, EventBody};

use super::tools;
use crate::transcript::{of_agent, text};

/// The parts of all messages in the order of their making, with a child's among its parent's.
const PARTS: &str = "
    WITH RECURSIVE family (id, root, parent, directory) AS (
        SELECT id, id, NULL, directory FROM session WHERE parent_id IS NULL AND time_updated >= ?
        UNION ALL
        SELECT session.id, root, parent_id, session.directory FROM session JOIN family ON parent_id = family.id
    )
    SELECT root, family.id, parent, directory, part.id, part.time_created, part.data,
           message.data ->> 'role', message.data ->> 'finish'
    FROM family JOIN part ON part.session_id = family.id JOIN message ON message.id = message_id
    WHERE part.data ->> 'type' IN ('text', 'tool', 'compaction')
    ORDER BY root, part.time_created, part.id";

/// Calls `visit` with each event of the sessions that have changed since `since`, in milliseconds, and a key for it.
pub fn read_database<E: From<rusqlite::Error>>(
    file: &Path,
    since: i64,
    mut visit: impl FnMut(&Event, &[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = database.prepare(PARTS)?;
    let mut rows = query.query([since])?;
    while let Some(row) = rows.next()? {
        let key: String = row.get(4)?;
        events(row)?.iter().try_for_each(|event| visit(event, key.as_bytes()))?;
    }
    Ok(())
}

fn events(row: &Row) -> rusqlite::Result<Vec<Event>> {
    let (root, own, parent): (String, String, Option<String>) =
        (row.get(0)?, row.get(1)?, row.get(2)?);
    let part: Value = serde_json::from_str(row.get_ref(6)?.as_str()?).unwrap_or_default();
    let (role, finish): (Option<String>, Option<String>) = (row.get(7)?, row.get(8)?);
    let (said, state) = (text(&part["text"]).unwrap_or_default(), &part["state"]);
    let bodies = match (part["type"].as_str(), role.as_deref()) {
        (Some("compaction"), _) => vec![EventBody::Compact],
        (Some("text"), Some("user")) if part["synthetic"] != true => {
            vec![EventBody::Prompt { text: said }]
        }
        (Some("text"), _) if finish.as_deref() == Some("stop") && parent.is_none() => {
            vec![EventBody::Stop { text: said, waiting: false }]
        }
        (Some("tool"), _) => {
            let (id, tool) = (text(&part["callID"]), part["tool"].as_str());
            let call = tools::call(
                id.clone(),
                tool.unwrap_or_default().into(),
                state["input"].clone(),
                &[],
            );
            let success = (state["status"] == "completed").then(|| tools::outcome(id, tool, state));
            [Some(call), success, tools::failure(&part)].into_iter().flatten().collect()
        }
        _ => Vec::new(),
    };
    let agent = parent.as_ref().map(|_| own);
    let template = Event {
        cwd: row.get(3)?,
        time: row.get(5)?,
        parent,
        ..of_agent(root, agent, EventBody::SessionStart)
    };
    Ok(bodies.into_iter().map(|body| Event { body, ..template.clone() }).collect())
}
