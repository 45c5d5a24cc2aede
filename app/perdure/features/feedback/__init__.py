"""People's ratings of answers, by the version of the agent that gave them."""
