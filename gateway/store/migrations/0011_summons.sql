-- The bot that is to answer, where it is not simply the chat's.
ALTER TABLE inbox ADD COLUMN bot TEXT NOT NULL DEFAULT '';
