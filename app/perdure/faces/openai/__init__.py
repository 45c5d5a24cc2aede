"""OpenAI's Chat Completions, in which a model is an agent."""
