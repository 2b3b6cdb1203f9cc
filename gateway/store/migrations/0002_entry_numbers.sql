-- The numbers that lists of memory show. The entries themselves are only in their files.
CREATE TABLE entry_numbers (
    number INTEGER PRIMARY KEY AUTOINCREMENT, -- People may type one from an old list, so none is reused.
    scope  TEXT NOT NULL,
    digest TEXT NOT NULL,
    UNIQUE (scope, digest)
);
