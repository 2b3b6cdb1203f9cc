-- The items of feeds that a rule's runs were shown.
CREATE TABLE feed_items (
    rule       INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
    feed       TEXT NOT NULL,
    item       TEXT NOT NULL,
    link       TEXT NOT NULL,
    offered_by TEXT,             -- The key of the call that showed it; NULL once that run has made its report.
    listed_at  INTEGER NOT NULL, -- When its feed was last seen to have it.
    PRIMARY KEY (rule, feed, item)
);
