-- A full-text index of `messages`. It is a cache: each search first brings it up to date, so that a turn pays nothing.
CREATE VIRTUAL TABLE said USING fts5(text, content = '');

CREATE TABLE said_indexed (up_to INTEGER NOT NULL);
INSERT INTO said_indexed VALUES (0);
