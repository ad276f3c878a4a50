"""A host is its folder and one row. These are added to a copy of the package, and nothing else in it is changed."""

import ast
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from runtend.hosts.host import Host
from runtend.hosts.registry import HOSTS
from tests.support.machine import Machine

HERE = Path(__file__).parent
REPOSITORY = HERE.parents[1]
IMPORT = "from runtend.hosts.toy.host import Toy\n"
ROW = "    Toy(),\n"
FAILED_CALL = {"toy_ran": "make deploy", "status": 2, "printed": "make: *** No rule to make target 'deploy'.  Stop."}

# Where a host's name may stand outside its folder, and decides nothing.
MENTIONS = {
    "runtend/hosts/registry.py": r".*",
    "runtend/hosts/installing/plugin.py": r"\.claude-plugin",  # It is the name of a format that several hosts read.
    "runtend/monitor/judges/providers/anthropic.py": r"claude-haiku.*",  # It is a model.
}
WORDS_FOR_PEOPLE = "runtend/monitor/dashboard/"  # The settings page says which host a setting is for, by its title.

with_real_processes = [pytest.mark.slow, pytest.mark.xdist_group("add_a_host")]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    hosts = shutil.copytree(REPOSITORY / "runtend", folder / "runtend") / "hosts"
    shutil.copytree(HERE / "toy_host", hosts / "toy")
    registry = (hosts / "registry.py").read_text()
    registry = registry.replace("\nHOSTS:", f"{IMPORT}\nHOSTS:").replace("    Codex(),\n", f"    Codex(),\n{ROW}")
    (hosts / "registry.py").write_text(registry)

    program = folder / "bin/toy"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\n{(HERE / 'toy_program.py').read_text()}")
    program.chmod(0o755)
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        machine.env["PATH"] = f"{program.parent}:{machine.env['PATH']}"
        machine.env |= {"PYTHONPATH": str(folder), "TOY_HOME": str(machine.folder / "toy")}
        yield machine


class TestTheNewHost:
    pytestmark = with_real_processes

    def test_it_is_installed_with_the_tap_and_passes_doctors_trial_with_its_sidecar_and_judge(self, machine):
        assert "Restart Toy." in machine.call("install", "toy", "--judge", "host").stdout
        assert "__TOY_SETUP*" in (machine.folder / "toy/plugin/tap.sh").read_text()

        said = machine.call("doctor", timeout=120).stdout
        assert "ok    judge: your host's model (toy-small) answered" in said
        assert "ok    toy: in 1.0.0, a reminder reached a scripted model" in said

        assert "Removed from toy." in machine.call("uninstall", "toy").stdout
        assert not (machine.folder / "toy/plugin").exists()

    def test_its_past_sessions_are_replayed_and_reviewed(self, machine):
        transcript = machine.folder / "toy/chats/first.jsonl"
        transcript.parent.mkdir(parents=True)
        transcript.write_text(f"{json.dumps(FAILED_CALL | {'timestamp': '2100-01-01T00:00:00Z'})}\n" * 4)

        assert "failure_streak" in machine.call("replay", "session", transcript, "--json").stdout
        reviewed = machine.call("review").stdout
        assert "1 loop" in reviewed
        assert "or toy" in reviewed

    def test_a_new_member_is_told_of_it(self, machine):
        assert "or toy" in machine.call("token", "create", "ada").stderr


def source_files(*suffixes):
    for package in ("runtend", "tasks", "workers"):
        for path in (REPOSITORY / package).rglob("*"):
            if path.suffix in suffixes:
                yield path


def code_words(path):
    """Yield a file's names and strings, without its comments and docstrings."""
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".py":
        yield from re.sub(r"(?m)(?:^|\s)(?:#|//) .*", "", text).split()
        return
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)}
    for node in nodes:
        if node not in docstrings:
            yield from (value for _, value in ast.iter_fields(node) if isinstance(value, str))


def test_no_code_outside_a_hosts_folder_names_it():
    folders = tuple(type(host).__module__.removesuffix("host").replace(".", "/") for host in HOSTS)
    programs = "|".join(host.program for host in HOSTS)  # Each host's names and variables all hold this word.
    names_a_host = re.compile(rf"(?<![a-z])(?i:{programs})")

    found = []
    for path in source_files(".py", ".js", ".sh"):
        name = path.relative_to(REPOSITORY).as_posix()
        if name.startswith(folders) or not re.search(f"(?i){programs}", path.read_text(encoding="utf-8")):
            continue
        for word in filter(names_a_host.search, code_words(path)):
            is_a_sentence = name.startswith(WORDS_FOR_PEOPLE) and word.count(" ") > 1
            if not is_a_sentence and not re.fullmatch(MENTIONS.get(name, ""), word):
                found.append(f"{name}: {word}")
    assert found == []


def test_no_flag_stands_for_a_host():
    for host in HOSTS:
        flags = [name for name in dir(host) if isinstance(getattr(host, name), bool)]
        assert flags == []
    for path in source_files(".py"):
        assert not re.search("one_session|reads_pending_file", path.read_text(encoding="utf-8")), path


def test_only_one_class_is_called_host():
    defining = [path for path in source_files(".py") if re.search(r"(?m)^\s*class Host\b", path.read_text("utf-8"))]
    assert defining == [Path(sys.modules[Host.__module__].__file__)]
