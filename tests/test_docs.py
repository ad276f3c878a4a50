"""The quick start is run as it is written, and every link in the manual leads somewhere."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
_BLOCK = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```")


def blocks(text, language):
    return [body for name, body in _BLOCK.findall(text) if name == language]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", _BLOCK.sub("", page.read_text()))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(text):
    return [line.partition(" #")[0].strip() for block in blocks(text, "sh") for line in block.splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", _BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_both_readmes_give_the_same_commands_and_list_every_page():
    english, chinese = ((ROOT / name).read_text() for name in ("README.md", "README.zh.md"))
    assert commands(english) == commands(chinese)
    for readme in (english, chinese):
        assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []


def test_the_quick_start_does_what_it_says(machine):
    """Installing is left to `test_install`, and what needs a real host to `tests/hosts`."""
    readme, start = (ROOT / "README.md").read_text(), (ROOT / "docs/start.md").read_text().partition("\n## Connect")[0]
    (install, *steps), first_screen = commands(start), commands(readme.partition("\n## ")[0])
    assert first_screen == [install, steps[0]]
    shutil.copytree(ROOT / "examples", machine.folder / "examples")
    environ = machine.env | {"PATH": f"{Path(machine.runtend).parent}:{machine.env['PATH']}"}
    script = ["sh", "-ec", "\n".join(["exec 2>&1", *steps])]
    done = subprocess.run(script, cwd=machine.folder, env=environ, stdout=subprocess.PIPE, text=True, timeout=120)
    assert done.returncode == 0, done.stdout

    def shape(text):
        return re.sub(r"w-\w{8}|\d+| +", "", text)

    shown = [line for block in [*blocks(start, "text"), blocks(readme, "text")[0]] for line in block.splitlines()]
    assert [line for line in shown if line != "..." and shape(line) not in shape(done.stdout)] == []
