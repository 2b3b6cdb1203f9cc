-- What each Idempotency-Key of the API was first used for.
CREATE TABLE idempotency_keys (
    key    TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    at     INTEGER NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (at);
