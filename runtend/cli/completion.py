"""Finishes the completion script that typer installs for zsh.

zsh runs that file at a shell's first Tab. As typer writes it, it only defines a function, so that Tab does nothing.
"""

from pathlib import Path

_FUNCTION = "_runtend_completion"


def complete_from_the_first_tab() -> None:
    """End the script with a call of its function, if it is installed and has none."""
    path = Path.home() / ".zfunc" / "_runtend"
    if not path.is_file():
        return
    script = path.read_text(encoding="utf-8")
    call = f'\n{_FUNCTION} "$@"\n'
    if f"{_FUNCTION}()" in script and call not in script:
        path.write_text(script + call, encoding="utf-8")
