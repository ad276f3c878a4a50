"""When a person must be told: of a job that no agent is dealing with, or of an agent that waits for them."""
