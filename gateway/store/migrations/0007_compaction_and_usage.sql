ALTER TABLE segments ADD COLUMN summary TEXT NOT NULL DEFAULT '';
ALTER TABLE segments ADD COLUMN pictures_after INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD COLUMN trimmed_until INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD COLUMN trimmed_to INTEGER NOT NULL DEFAULT 0;

CREATE TABLE model_calls (
    id            INTEGER PRIMARY KEY,
    at            INTEGER NOT NULL,
    day           TEXT NOT NULL, -- In the settings' zone, as are the caps.
    bot           TEXT NOT NULL,
    person        TEXT NOT NULL,
    rule          INTEGER NOT NULL,
    model         TEXT NOT NULL,
    conversation  INTEGER REFERENCES conversations ON DELETE SET NULL,
    turn          INTEGER NOT NULL,
    input         INTEGER NOT NULL,
    cached        INTEGER NOT NULL,
    output        INTEGER NOT NULL,
    cache_written INTEGER NOT NULL,
    cost          REAL -- US dollars. NULL until it is priced.
);
CREATE INDEX model_calls_of_turn ON model_calls (conversation, turn);
CREATE INDEX model_calls_unpriced ON model_calls (model, day) WHERE cost IS NULL;

-- The sums of model_calls, so that checking a cap reads a month of days, however many calls there were.
CREATE TABLE usage_days (
    day      TEXT NOT NULL,
    bot      TEXT NOT NULL,
    person   TEXT NOT NULL,
    rule     INTEGER NOT NULL,
    model    TEXT NOT NULL,
    calls    INTEGER NOT NULL,
    input    INTEGER NOT NULL,
    cached   INTEGER NOT NULL,
    output   INTEGER NOT NULL,
    cost     REAL NOT NULL,
    unpriced INTEGER NOT NULL, -- Calls that `cost` leaves out.
    PRIMARY KEY (day, bot, person, rule, model)
) WITHOUT ROWID;
