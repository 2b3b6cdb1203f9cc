"""The part of a review that needs no model: what is wrong with a bot's files, and the exact way to mend it."""
