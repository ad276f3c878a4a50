"""How to run a module of ours in a new process."""

import sys


def module_command(module: str, python: str = sys.executable) -> list[str]:
    """Return a command that runs the module, without the current folder and its own modules on the import path."""
    if sys.version_info >= (3, 11):
        return [python, "-P", "-m", module]
    return [
        python,
        "-c",
        f"import sys; del sys.path[0]; import runpy; runpy.run_module('{module}', run_name='__main__')",
    ]
