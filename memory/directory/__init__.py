"""A bot's directory: BOT.md, its skills, and whatever else its owner keeps there."""
