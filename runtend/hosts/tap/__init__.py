"""Shows the link what a job pipes into a filter. A command's shell is left alone unless a copy changes nothing."""
