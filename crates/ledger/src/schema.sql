-- Format 1. A change to these tables, or to what they hold, needs a new format and a migration.

CREATE TABLE records (
    id       INTEGER PRIMARY KEY,
    session  TEXT    NOT NULL,
    position INTEGER NOT NULL,
    hash     BLOB    NOT NULL,
    once     TEXT,
    -- Last, so that reading the head of a chain does not load a long body.
    body     TEXT    NOT NULL
) STRICT;
CREATE UNIQUE INDEX chain ON records (session, position);
CREATE UNIQUE INDEX repeats ON records (session, once) WHERE once IS NOT NULL;

-- Rows with an empty session belong to none, and are fetched one by one.
CREATE TABLE state (
    session TEXT NOT NULL,
    scope   TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (session, scope, key)
) STRICT;

-- In both tables below, an agent is '' for the main one, and otherwise '@' and its name.

-- Most children live for minutes, so all of them are also summed under the agent '*'. A report on all agents
-- then reads no row of any one child's.
CREATE TABLE counters (
    agent   TEXT    NOT NULL,
    day     INTEGER NOT NULL,
    project TEXT    NOT NULL,
    role    TEXT    NOT NULL,
    metric  TEXT    NOT NULL,
    key     TEXT    NOT NULL,
    amount  INTEGER NOT NULL,
    latest  INTEGER NOT NULL,
    PRIMARY KEY (agent, day, project, role, metric, key)
) STRICT, WITHOUT ROWID;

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
