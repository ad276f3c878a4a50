"""What the installers of all hosts share."""
