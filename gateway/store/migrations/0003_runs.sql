ALTER TABLE rules ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rules ADD COLUMN failures INTEGER NOT NULL DEFAULT 0; -- In a row.
ALTER TABLE rules ADD COLUMN late_limit INTEGER;                  -- Seconds. NULL leaves it to the schedule.
ALTER TABLE rules ADD COLUMN calendar TEXT NOT NULL DEFAULT '';   -- The workdays that `next_due` was worked out from.
ALTER TABLE rules ADD COLUMN read_to INTEGER NOT NULL DEFAULT 0;  -- The last message that it has been shown, and when.
ALTER TABLE rules ADD COLUMN read_at INTEGER NOT NULL DEFAULT 0;
CREATE INDEX rules_of_chat ON rules (chat);
CREATE INDEX rules_by_calendar ON rules (calendar) WHERE calendar != '';

CREATE TABLE runs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    key     TEXT NOT NULL UNIQUE, -- That of its inbox item.
    rule    INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
    due     INTEGER NOT NULL,
    trial   INTEGER NOT NULL,
    outcome TEXT NOT NULL DEFAULT 'waiting',
    started INTEGER,
    read_to INTEGER NOT NULL DEFAULT 0,
    tries   INTEGER NOT NULL DEFAULT 0,
    tokens  INTEGER NOT NULL DEFAULT 0,
    text    TEXT NOT NULL DEFAULT '',
    outside INTEGER NOT NULL DEFAULT 0,
    letter  TEXT NOT NULL DEFAULT ''
);
CREATE INDEX runs_of_rule ON runs (rule);

ALTER TABLE outbox ADD COLUMN rule INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN repeats INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN outside INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN heading TEXT NOT NULL DEFAULT '';
ALTER TABLE outbox ADD COLUMN passed_over INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN begun INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN unconfirmed INTEGER NOT NULL DEFAULT 0;

ALTER TABLE chats ADD COLUMN sends INTEGER NOT NULL DEFAULT 0; -- Since someone last wrote there.
