"""The Chat Completions protocol, as OpenAI and the providers that follow it speak it."""
