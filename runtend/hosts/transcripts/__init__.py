"""What the readers of all hosts' transcripts share."""
