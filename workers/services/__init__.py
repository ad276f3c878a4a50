"""The processes that make up a monitor. A team runs each by itself, and the local monitor runs them as threads."""
