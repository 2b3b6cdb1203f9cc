-- What each Idempotency-Key of the API was first used for.
CREATE TABLE idempotency_keys (
    key    TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    at     INTEGER NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (at);

-- Format 1 kept them among the channels' state, each as a time, a space and a digest.
INSERT INTO idempotency_keys (key, digest, at)
SELECT key, substr(value, instr(value, ' ') + 1), CAST(value AS INTEGER) FROM channel_state WHERE account = 'api';
DELETE FROM channel_state WHERE account = 'api';
