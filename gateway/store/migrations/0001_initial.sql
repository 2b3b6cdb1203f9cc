-- Times are Unix milliseconds.

CREATE TABLE people (
    id        TEXT PRIMARY KEY,
    shared_id TEXT UNIQUE,
    name      TEXT NOT NULL DEFAULT ''
);

CREATE TABLE identities (
    account TEXT NOT NULL,
    sender  TEXT NOT NULL,
    person  TEXT NOT NULL REFERENCES people,
    PRIMARY KEY (account, sender)
);

CREATE TABLE channel_state (
    account TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (account, key)
);

CREATE TABLE chats (
    id       INTEGER PRIMARY KEY,
    account  TEXT NOT NULL,
    address  TEXT NOT NULL,
    thread   TEXT NOT NULL,
    is_group INTEGER NOT NULL,
    bot      TEXT NOT NULL,
    person   TEXT,    -- Who last wrote here, and when.
    heard_at INTEGER,
    -- While it is incognito, the ids after which its rows of these tables are to be erased.
    incognito_inbox  INTEGER,
    incognito_outbox INTEGER,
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
    id            INTEGER PRIMARY KEY,
    conversation  INTEGER NOT NULL REFERENCES conversations,
    system        TEXT NOT NULL,
    setup         TEXT NOT NULL,
    scopes        TEXT NOT NULL,
    facts         TEXT NOT NULL,
    history_after INTEGER NOT NULL,
    frozen_after  INTEGER NOT NULL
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
    UNIQUE (account, key)
);
CREATE INDEX inbox_waiting ON inbox (lane) WHERE state = 'waiting';

CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    key        TEXT NOT NULL UNIQUE,
    chat       INTEGER NOT NULL REFERENCES chats,
    kind       TEXT NOT NULL,
    text       TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    state      TEXT NOT NULL DEFAULT 'pending',
    cause      TEXT NOT NULL DEFAULT '',
    parts_sent INTEGER NOT NULL DEFAULT 0,
    was_held   INTEGER NOT NULL DEFAULT 0,
    reply_to   TEXT NOT NULL DEFAULT '',
    request    INTEGER NOT NULL DEFAULT 0,
    file       TEXT NOT NULL DEFAULT '',
    draft      TEXT NOT NULL DEFAULT ''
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
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    key      TEXT NOT NULL UNIQUE,
    chat     INTEGER NOT NULL REFERENCES chats,
    bot      TEXT NOT NULL,
    sender   TEXT NOT NULL,
    person   TEXT NOT NULL,
    title    TEXT NOT NULL,
    kind     TEXT NOT NULL,
    body     TEXT NOT NULL,
    schedule TEXT NOT NULL,
    timezone TEXT NOT NULL,
    next_due INTEGER
);
CREATE INDEX rules_due ON rules (next_due) WHERE next_due IS NOT NULL;
CREATE INDEX rules_of_person ON rules (person);
