-- Format 2. A file here never changes once it is released.

-- SQLite only, from here on.

-- A record's body may be a blob: the record, deflated with `2.dictionary`. Bodies that are text stay as they are.
-- Widening a column's type changes no stored row, so the schema is edited in place, which takes no time in a large
-- ledger. ALTER TABLE would read every row of a strict table.
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, 'body     TEXT', 'body     ANY ') WHERE type = 'table' AND name = 'records';
PRAGMA writable_schema = RESET;

-- This moves the schema's version on, so that other connections read it again.
CREATE VIEW format_2 AS SELECT 1;
DROP VIEW format_2;
