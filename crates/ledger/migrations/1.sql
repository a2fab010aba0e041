-- Format 1, in SQLite's words. A file here never changes once it is released.

-- A record with an empty body stands for itself and all before it, which were pruned.
CREATE TABLE records (
    id       INTEGER PRIMARY KEY,
    session  TEXT    NOT NULL,
    position INTEGER NOT NULL,
    hash     BLOB    NOT NULL,
    once     TEXT,
    body     TEXT    NOT NULL
) STRICT;
CREATE UNIQUE INDEX chain ON records (session, position);
CREATE UNIQUE INDEX repeats ON records (session, once) WHERE once IS NOT NULL;

-- Rows with an empty session belong to none.
CREATE TABLE state (
    session TEXT NOT NULL,
    scope   TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (session, scope, key)
) STRICT;
CREATE INDEX alarms ON state (session) WHERE scope = '.alarm';

-- In both tables below, an agent is '' for the main one, and otherwise '@' and its name.

-- `counts` is a JSON list of metric, key, amount and latest time. A counter whose keys have no bound has a row to
-- itself, named by `part`. Most children live for minutes, so all of them are also summed under the agent '*'.
CREATE TABLE counters (
    agent   TEXT    NOT NULL,
    day     INTEGER NOT NULL,
    project TEXT    NOT NULL,
    role    TEXT    NOT NULL,
    part    TEXT    NOT NULL,
    counts  TEXT    NOT NULL,
    PRIMARY KEY (agent, day, project, role, part)
) STRICT;

-- The records behind the counters.
CREATE TABLE listings (
    metric  TEXT    NOT NULL,
    key     TEXT    NOT NULL,
    record  INTEGER NOT NULL,
    agent   TEXT    NOT NULL,
    day     INTEGER NOT NULL,
    project TEXT    NOT NULL,
    role    TEXT    NOT NULL,
    PRIMARY KEY (metric, key, record)
) STRICT, WITHOUT ROWID;
