"""What names mean in the shell that is about to run a command."""

import re
from dataclasses import dataclass, field

_ALIAS = re.compile(r"alias (?P<options>(?:-\S* )*)(?P<name>[^=]+)=(?P<value>.*)")
_PLAIN_WORDS = re.compile(r"'?(?P<first>[\w./-]+)(?: [\w./=-]+)*'?")


@dataclass
class Shell:
    flags: str = ""  # As in `$-`.
    builtins: set[str] = field(default_factory=set)  # With the reserved words.
    functions: set[str] = field(default_factory=set)
    aliases: dict[str, str] = field(default_factory=dict)
    global_aliases: set[str] = field(default_factory=set)  # zsh expands these anywhere in a line.
    pipefail: bool = False
    has_hosts_grep: bool = False  # The function `grep` is the host's own.

    @classmethod
    def described(cls, description: str) -> "Shell":
        """Read the lines that `prelude.sh` prints."""
        shell = cls()
        for line in description.splitlines():
            kind, _, name = line.partition(" ")
            if kind == "flags":
                shell.flags = name
            elif kind == "pipefail":
                shell.pipefail = True
            elif kind == "hosts-grep":
                shell.has_hosts_grep = True
            elif kind == "builtin":
                shell.builtins.add(name)
            elif kind == "function":
                shell.functions.add(name)
            elif alias := _ALIAS.fullmatch(line):
                shell.aliases[alias["name"]] = alias["value"]
                if "-g" in alias["options"]:
                    shell.global_aliases.add(alias["name"].strip("'"))
        return shell

    @property
    def is_zsh(self) -> bool:
        return "zmodload" in self.builtins

    def is_hosts_function(self, name: str) -> bool:
        return name == "grep" and self.has_hosts_grep

    def redefines(self, name: str) -> bool:
        """Return whether the name may do anything other than what its program does."""
        return name in self.aliases or (name in self.functions and not self.is_hosts_function(name))

    def program_for(self, name: str) -> str | None:
        """Return the program that a name starts, also through an alias, or None if it runs shell code."""
        if name in self.aliases:
            words = _PLAIN_WORDS.fullmatch(self.aliases[name])
            if not words or (words["first"] != name and words["first"] in self.aliases):
                return None
            name = words["first"]
        if name in self.functions or name in self.builtins:
            return None
        return name
