"""Reads a Python job's program, and the project's own modules that it imports. Installed libraries are not read."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from runtend.text.python_prints import PythonProgram, imported_modules

MAX_MODULES = 20
MAX_SOURCE_BYTES = 200_000


def sources_of(program: PythonProgram, folder: Path, may_read: Callable[[Path], bool]) -> list[str]:
    """Return the nearest ones first. `folder` is the one that the job works in."""
    roots = [folder, folder / "src"]
    sources = []
    if program.given_as == "text":
        sources.append(program.value)
        files = list(_imported_by(program.value, folder, roots))
    elif program.given_as == "module":
        files = [*_files_of(program.value, roots), *_files_of(f"{program.value}.__main__", roots)]
    else:
        script = folder / program.value
        roots.insert(0, script.parent)
        files = [script]

    read: set[Path] = set()
    while files and len(read) < MAX_MODULES:
        file = files.pop(0)
        if file in read:
            continue
        read.add(file)
        source = _read(file, may_read)
        sources.append(source)
        files += _imported_by(source, file.parent, roots)
    return sources


def _imported_by(source: str, package: Path, roots: list[Path]) -> Iterator[Path]:
    for name in imported_modules(source):
        module = name.lstrip(".")
        dots = len(name) - len(module)
        if dots:
            yield from _files_of(module, [package, *package.parents][dots - 1 : dots])
        else:
            yield from _files_of(module, roots)


def _files_of(module: str, roots: list[Path]) -> Iterator[Path]:
    place = module.replace(".", "/")
    for root in roots:
        for file in (root / f"{place}.py", root / place / "__init__.py"):
            with suppress(OSError):
                if file.is_file():
                    yield file


def _read(path: Path, may_read: Callable[[Path], bool]) -> str:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MAX_SOURCE_BYTES and may_read(path):
            return path.read_text(encoding="utf-8", errors="replace")
    return ""
