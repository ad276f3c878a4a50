"""A shell command line as its simple commands, parsed with bash's grammar. Nothing is expanded or run."""

from runtend.text.shell.command import SimpleCommand, base_name, skip_options, without_quoting
from runtend.text.shell.parser import MAX_CHARS, simple_commands

__all__ = ["MAX_CHARS", "SimpleCommand", "base_name", "simple_commands", "skip_options", "without_quoting"]
