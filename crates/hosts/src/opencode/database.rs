//! Reads the sessions in OpenCode's database, which it keeps in place of transcripts.

use std::path::Path;

use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Row};
use serde_json::Value;
use snaffle_event::{Event, EventBody, EventError, parse_json};

use super::tools;
use crate::json::Json;
use crate::transcript::{of_agent, text};

/// The parts of all messages in the order of their making, with a child's among its parent's.
///
/// `->>` would fail the whole query at one row of malformed JSON, so such a row is passed on to be reported.
const PARTS: &str = "
    WITH RECURSIVE family (id, root, parent, directory) AS (
        SELECT id, id, NULL, directory FROM session WHERE parent_id IS NULL AND time_updated >= ?
        UNION ALL
        SELECT session.id, root, parent_id, session.directory FROM session JOIN family ON parent_id = family.id
    )
    SELECT root, family.id, parent, directory, part.id, part.time_created, part.data,
           iif(json_valid(message.data), message.data ->> 'role', NULL),
           iif(json_valid(message.data), message.data ->> 'finish', NULL),
           json_valid(message.data) IS TRUE
    FROM family JOIN part ON part.session_id = family.id JOIN message ON message.id = message_id
    WHERE iif(json_valid(part.data), part.data ->> 'type' IN ('text', 'tool', 'compaction'), TRUE)
    ORDER BY root, part.time_created, part.id";

/// Calls `visit` with the id and the events of each part of the sessions that have changed since `since`, in milliseconds.
pub fn read_database<E: From<rusqlite::Error>>(
    file: &Path,
    since: i64,
    mut visit: impl FnMut(&str, Result<Vec<Event>, EventError>) -> Result<(), E>,
) -> Result<(), E> {
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = database.prepare(PARTS)?;
    let mut rows = query.query([since])?;
    while let Some(row) = rows.next()? {
        let id: String = column(row, 4).unwrap_or_default();
        visit(&id, events(row))?;
    }
    Ok(())
}

fn column<T: FromSql>(row: &Row, index: usize) -> Result<T, EventError> {
    row.get(index).map_err(|error| EventError::Field {
        field: row.as_ref().column_name(index).unwrap_or_default().to_owned(),
        cause: error.to_string(),
    })
}

fn events(row: &Row) -> Result<Vec<Event>, EventError> {
    if !column::<bool>(row, 9)? {
        return Err(EventError::Json("the data of its message is malformed".into()));
    }
    let root: String = column(row, 0)?;
    let own: String = column(row, 1)?;
    let parent: Option<String> = column(row, 2)?;
    let part: Value = parse_json(column::<String>(row, 6)?.as_bytes())?;
    let role: Option<String> = column(row, 7)?;
    let finish: Option<String> = column(row, 8)?;
    let said = part.str_at("text").to_owned();
    let bodies = match (part.at("type").as_str(), role.as_deref()) {
        (Some("compaction"), _) => vec![EventBody::Compact],
        (Some("text"), Some("user")) if part.at("synthetic") != true => {
            vec![EventBody::Prompt { text: said }]
        }
        (Some("text"), _) if finish.as_deref() == Some("stop") && parent.is_none() => {
            vec![EventBody::Stop { text: said, waiting: false }]
        }
        (Some("tool"), _) => {
            let id = text(part.at("callID"));
            let tool = part.str_at("tool");
            let state = part.at("state");
            let call = tools::call(id.clone(), tool.into(), state.at("input").clone(), &[]);
            let success =
                (state.at("status") == "completed").then(|| tools::outcome(id, Some(tool), state));
            [Some(call), success, tools::failure(&part)].into_iter().flatten().collect()
        }
        _ => Vec::new(),
    };
    let agent = parent.as_ref().map(|_| own);
    let template = Event {
        cwd: column(row, 3)?,
        time: column(row, 5)?,
        parent,
        ..of_agent(&root, agent, EventBody::SessionStart)
    };
    Ok(bodies.into_iter().map(|body| Event { body, ..template.clone() }).collect())
}
