"""When a job's owner must be told, because no agent is dealing with it."""
