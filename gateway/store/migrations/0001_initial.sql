-- Times are Unix milliseconds.

CREATE TABLE people (
    id        TEXT PRIMARY KEY,
    shared_id TEXT UNIQUE,
    name      TEXT NOT NULL DEFAULT ''
);

CREATE TABLE identities (
    account   TEXT NOT NULL,
    sender    TEXT NOT NULL,
    person    TEXT NOT NULL REFERENCES people,
    shared_id TEXT, -- A person may have several accounts on a platform, each with a shared id of its own.
    PRIMARY KEY (account, sender)
);
CREATE INDEX identities_of_sender ON identities (sender);
CREATE INDEX identities_of_shared_id ON identities (shared_id);

CREATE TABLE channel_state (
    account TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (account, key)
);

CREATE TABLE chats (
    id               INTEGER PRIMARY KEY,
    account          TEXT NOT NULL,
    address          TEXT NOT NULL,
    thread           TEXT NOT NULL,
    is_group         INTEGER NOT NULL,
    bot              TEXT NOT NULL,
    person           TEXT, -- Who last wrote here, and when.
    heard_at         INTEGER,
    -- While it is incognito, the ids after which its rows of these tables are to be erased.
    incognito_inbox  INTEGER,
    incognito_outbox INTEGER,
    sends            INTEGER NOT NULL DEFAULT 0, -- Since someone last wrote there.
    UNIQUE (account, address, thread)
);
CREATE INDEX chats_of_person ON chats (person);

CREATE TABLE conversations (
    id    INTEGER PRIMARY KEY,
    chat  INTEGER NOT NULL REFERENCES chats,
    bot   TEXT NOT NULL,
    rule  INTEGER, -- 0 for the chat's own conversation, -1 for its incognito one, NULL for a removed bot's.
    model TEXT,
    UNIQUE (chat, bot, rule)
);

CREATE TABLE segments (
    id             INTEGER PRIMARY KEY,
    conversation   INTEGER NOT NULL REFERENCES conversations,
    system         TEXT NOT NULL,
    setup          TEXT NOT NULL,
    scopes         TEXT NOT NULL,
    facts          TEXT NOT NULL,
    history_after  INTEGER NOT NULL,
    frozen_after   INTEGER NOT NULL,
    summary        TEXT NOT NULL DEFAULT '',
    pictures_after INTEGER NOT NULL DEFAULT 0,
    trimmed_until  INTEGER NOT NULL DEFAULT 0,
    trimmed_to     INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX segments_of_conversation ON segments (conversation);

CREATE TABLE messages (
    id           INTEGER PRIMARY KEY AUTOINCREMENT, -- Segments point between ids, so none is reused.
    conversation INTEGER NOT NULL REFERENCES conversations,
    turn         INTEGER NOT NULL,
    at           INTEGER NOT NULL,
    role         TEXT NOT NULL,
    text         TEXT NOT NULL,
    calls        TEXT,
    call_id      TEXT NOT NULL,
    replay       TEXT,
    note         TEXT NOT NULL,
    facts        TEXT,
    receipt      TEXT NOT NULL,
    images       TEXT,
    outside      INTEGER NOT NULL
);
CREATE INDEX messages_of_conversation ON messages (conversation);
CREATE INDEX messages_of_turn ON messages (turn);

-- What joins a conversation's history when its next turn starts.
CREATE TABLE asides (
    id           INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations,
    at           INTEGER NOT NULL,
    occasion     TEXT NOT NULL,
    said         TEXT NOT NULL,
    outside      INTEGER NOT NULL
);
CREATE INDEX asides_of_conversation ON asides (conversation);

-- A row exists while its turn is unfinished.
CREATE TABLE turns (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    lane     TEXT NOT NULL UNIQUE,
    key      TEXT NOT NULL,
    running  INTEGER NOT NULL DEFAULT 0,
    stopped  INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    deaths   INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE inbox (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    account TEXT NOT NULL,
    key     TEXT NOT NULL,
    lane    TEXT NOT NULL,
    chat    INTEGER NOT NULL REFERENCES chats,
    sender  TEXT NOT NULL,
    person  TEXT NOT NULL,
    kind    TEXT NOT NULL,
    text    TEXT NOT NULL,
    at      INTEGER NOT NULL,
    rule    INTEGER NOT NULL,
    extras  TEXT,
    alone   INTEGER NOT NULL,
    state   TEXT NOT NULL,
    turn    INTEGER,
    bot     TEXT NOT NULL DEFAULT '', -- The bot that is to answer, where it is not simply the chat's.
    UNIQUE (account, key)
);
CREATE INDEX inbox_waiting ON inbox (lane) WHERE state = 'waiting';

CREATE TABLE outbox (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    key         TEXT NOT NULL UNIQUE,
    chat        INTEGER NOT NULL REFERENCES chats,
    kind        TEXT NOT NULL,
    text        TEXT NOT NULL,
    written_at  INTEGER NOT NULL,
    state       TEXT NOT NULL DEFAULT 'pending',
    cause       TEXT NOT NULL DEFAULT '',
    parts_sent  INTEGER NOT NULL DEFAULT 0,
    was_held    INTEGER NOT NULL DEFAULT 0,
    reply_to    TEXT NOT NULL DEFAULT '',
    request     INTEGER NOT NULL DEFAULT 0,
    file        TEXT NOT NULL DEFAULT '',
    draft       TEXT NOT NULL DEFAULT '',
    rule        INTEGER NOT NULL DEFAULT 0,
    repeats     INTEGER NOT NULL DEFAULT 0,
    outside     INTEGER NOT NULL DEFAULT 0,
    heading     TEXT NOT NULL DEFAULT '',
    passed_over INTEGER NOT NULL DEFAULT 0,
    begun       INTEGER NOT NULL DEFAULT 0,
    unconfirmed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX outbox_undelivered ON outbox (chat, state) WHERE state != 'delivered';

-- Platforms quote a message by its id alone.
CREATE TABLE sent_parts (
    chat       INTEGER NOT NULL REFERENCES chats,
    message_id TEXT NOT NULL,
    letter     TEXT NOT NULL REFERENCES outbox (key) ON DELETE CASCADE,
    part       INTEGER NOT NULL,
    PRIMARY KEY (chat, message_id)
);
CREATE INDEX sent_parts_of_letter ON sent_parts (letter);

CREATE TABLE requests (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    key        TEXT NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    action     TEXT NOT NULL,
    summary    TEXT NOT NULL,
    wording    TEXT NOT NULL,
    bot        TEXT NOT NULL,
    chat       INTEGER REFERENCES chats,
    sender     TEXT NOT NULL,
    person     TEXT NOT NULL,
    approver   TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    state      TEXT NOT NULL DEFAULT 'waiting',
    settled_by TEXT NOT NULL DEFAULT '',
    outcome    TEXT
);
CREATE INDEX requests_waiting ON requests (expires_at) WHERE state = 'waiting';

CREATE TABLE rules (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    key        TEXT NOT NULL UNIQUE,
    chat       INTEGER NOT NULL REFERENCES chats,
    bot        TEXT NOT NULL,
    sender     TEXT NOT NULL,
    person     TEXT NOT NULL,
    title      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    body       TEXT NOT NULL,
    schedule   TEXT NOT NULL,
    timezone   TEXT NOT NULL,
    next_due   INTEGER,
    paused     INTEGER NOT NULL DEFAULT 0,
    failures   INTEGER NOT NULL DEFAULT 0, -- In a row.
    late_limit INTEGER, -- Seconds. NULL leaves it to the schedule.
    calendar   TEXT NOT NULL DEFAULT '', -- The workdays that `next_due` was worked out from.
    read_to    INTEGER NOT NULL DEFAULT 0, -- The last message that it has been shown, and when.
    read_at    INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX rules_due ON rules (next_due) WHERE next_due IS NOT NULL;
CREATE INDEX rules_of_person ON rules (person);
CREATE INDEX rules_of_chat ON rules (chat);
CREATE INDEX rules_by_calendar ON rules (calendar) WHERE calendar != '';

-- The numbers that lists of memory show. The entries themselves are only in their files.
CREATE TABLE entry_numbers (
    number INTEGER PRIMARY KEY AUTOINCREMENT, -- People may type one from an old list, so none is reused.
    scope  TEXT NOT NULL,
    digest TEXT NOT NULL,
    UNIQUE (scope, digest)
);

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

-- The items of feeds that a rule's runs were shown.
CREATE TABLE feed_items (
    rule       INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
    feed       TEXT NOT NULL,
    item       TEXT NOT NULL,
    link       TEXT NOT NULL,
    offered_by TEXT, -- The key of the call that showed it; NULL once that run has made its report.
    listed_at  INTEGER NOT NULL, -- When its feed was last seen to have it.
    PRIMARY KEY (rule, feed, item)
);

CREATE TABLE strangers (
    code       TEXT PRIMARY KEY,
    chat       INTEGER NOT NULL UNIQUE REFERENCES chats,
    sender     TEXT NOT NULL,
    shared_id  TEXT NOT NULL,
    letter     TEXT NOT NULL, -- The key of the reply that gave the code.
    expires_at INTEGER NOT NULL,
    used_by    TEXT NOT NULL DEFAULT '' -- The key of the command that admitted them.
);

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

-- A full-text index of `messages`. It is a cache: each search first brings it up to date, so that a turn pays nothing.
CREATE VIRTUAL TABLE said USING fts5(text, content = '');

CREATE TABLE said_indexed (up_to INTEGER NOT NULL);
INSERT INTO said_indexed VALUES (0);

-- The tools that each MCP server last listed.
CREATE TABLE mcp_listings (
    server   TEXT PRIMARY KEY,
    identity TEXT NOT NULL, -- A digest of its command or URL.
    tools    TEXT NOT NULL
);
