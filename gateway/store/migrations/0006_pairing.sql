-- A person may have several accounts on a platform, each with a shared id of its own.
ALTER TABLE identities ADD COLUMN shared_id TEXT;
CREATE INDEX identities_of_sender ON identities (sender);
CREATE INDEX identities_of_shared_id ON identities (shared_id);

CREATE TABLE strangers (
    code       TEXT PRIMARY KEY,
    chat       INTEGER NOT NULL UNIQUE REFERENCES chats,
    sender     TEXT NOT NULL,
    shared_id  TEXT NOT NULL,
    letter     TEXT NOT NULL, -- The key of the reply that gave the code.
    expires_at INTEGER NOT NULL,
    used_by    TEXT NOT NULL DEFAULT '' -- The key of the command that admitted them.
);
