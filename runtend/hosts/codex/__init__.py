"""Codex CLI as a host."""
