"""One turn with a model: its prompt, its history and its tool loop."""
