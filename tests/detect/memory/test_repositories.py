"""Which folders are one project."""

import os
import shutil
import socket
import time

import pytest

from runtend.link.sessions.project import project_of, repository_of
from runtend.system import machine
from runtend.system.home import Home
from runtend.text.secrets import Redactor
from tests.detect.memory.repositories import git, repository

APP = "git.example.com/acme/app"


@pytest.fixture(autouse=True)
def _own_git_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "ada"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def known_as(folder, patterns=()):
    return repository_of(folder, Home.from_environment(), Redactor(patterns))


def is_known_by_its_place(folder):
    return known_as(folder).endswith(f":{folder}")


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example.com/acme/app",
        "https://git.example.com/acme/app.git/",
        "https://Git.Example.com/Acme/App.git",
        "https://ada:hunter2@git.example.com/acme/app.git",
        "https://hunter2@git.example.com:8443/acme/app.git",
        "https://ada:hun@ter2@git.example.com/acme/app.git",
        "https://git.example.com/acme/app.git?private_token=hunter2",
        "git@git.example.com:acme/app.git",
        "git@git.example.com:/acme/app",
        "git.example.com:acme/app",
        "ssh://git@git.example.com:2222/acme/app.git",
        "git+ssh://ada@git.example.com/acme/app",
        "git://git.example.com/acme/app.git",
    ],
)
def test_every_url_of_a_repository_is_one_project_and_holds_no_credentials(tmp_path, url):
    assert known_as(repository(tmp_path / "any name", url)) == APP


@pytest.mark.parametrize(
    "url",
    [
        "https://ada:hun/ter2@git.example.com/acme/app.git",
        "https://ada:hun/ter#2@git.example.com/acme/app.git",
        "ada:hunter2@git.example.com:acme/app.git",
        "ext::sshpass -p hunter2 ssh git.example.com %S acme/app",
        "https://[hunter2/acme/app",
        "https://git.example.com",
        "ssh://git@localhost:2222/acme/app",
        "/no/such/folder",
    ],
)
def test_a_url_that_is_not_understood_is_not_sent(tmp_path, url):
    assert is_known_by_its_place(repository(tmp_path / "app", url))


def test_repositories_with_one_folder_name_are_told_apart(tmp_path):
    origins = [f"https://{APP}", "https://git.example.com/client/app", "https://other.example.com/acme/app"]
    origins += ["ada@git.example.com:app.git", "client@git.example.com:app.git", None, None]
    folders = [repository(tmp_path / str(number) / "app", origin) for number, origin in enumerate(origins)]
    assert {project_of(folder) for folder in folders} == {"app"}
    assert len({known_as(folder) for folder in folders}) == len(folders)


def test_a_short_name_for_a_server_is_expanded(tmp_path):
    folder = repository(tmp_path / "app", "work:app")
    git(folder, "config", "url.https://hunter2@git.example.com/acme/.insteadOf", "work:")
    assert known_as(folder) == APP


@pytest.mark.parametrize("origin", [f"https://{APP}", None])
def test_worktrees_subfolders_and_links_belong_to_their_repository(tmp_path, origin):
    folder = repository(tmp_path / "app", origin)
    git(folder, "worktree", "add", tmp_path / "hotfix")
    (folder / "src").mkdir()
    (tmp_path / "link").symlink_to(folder / "src")
    assert {known_as(tmp_path / name) for name in ("app/src", "hotfix", "link")} == {known_as(folder)}


def test_clones_of_a_repository_on_this_machine_are_one_project(tmp_path):
    source = repository(tmp_path / "my app")
    git(tmp_path, "clone", source, "first")
    git(tmp_path, "clone", source.as_uri(), "second")
    assert known_as(tmp_path / "first") == known_as(tmp_path / "second") == known_as(source)


def test_projects_made_from_one_template_stay_apart(tmp_path):
    template = repository(tmp_path / "template")
    names = ["ours", "theirs", "not-pushed", "not-pushed-either"]
    for name in names:
        git(tmp_path, "clone", template, name)
        git(tmp_path / name, "remote", "rename", "origin", "upstream")
    for name in ("ours", "theirs"):
        git(tmp_path / name, "remote", "add", "origin", f"https://git.example.com/{name}/app")
    assert len({known_as(tmp_path / name) for name in ["template", *names]}) == 5


def test_a_plain_folder_is_known_by_its_machine_too(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "ubuntu")
    monkeypatch.setattr(machine, "CONTAINER_MARKS", ())
    monkeypatch.setattr(machine.sys, "platform", "linux")
    found = set()
    for machine_id in ("one", "two"):
        monkeypatch.setattr(machine, "machine_id", lambda machine_id=machine_id: machine_id)
        assert is_known_by_its_place(tmp_path)
        found.add(known_as(tmp_path))
    assert len(found) == 2


def test_a_repository_of_dotfiles_does_not_claim_the_folders_below_it(tmp_path):
    home = repository(tmp_path / "ada", "https://git.example.com/ada/dotfiles")
    (home / "client").mkdir()
    assert known_as(home) == "git.example.com/ada/dotfiles"
    assert is_known_by_its_place(home / "client")


def test_a_damaged_repository_does_not_pass_for_the_one_around_it(tmp_path):
    inner = repository(tmp_path / "app", f"https://{APP}") / "client"
    (inner / ".git" / "objects").mkdir(parents=True)
    assert is_known_by_its_place(inner)


def test_an_empty_git_folder_left_by_a_sandbox_neither_merges_projects_nor_splits_one(tmp_path):
    (tmp_path / "work" / ".git").mkdir(parents=True)
    (plain := tmp_path / "work" / "client").mkdir()
    assert is_known_by_its_place(plain)
    assert project_of(plain) == "client"

    part = repository(tmp_path / "app", f"https://{APP}") / "web"
    (part / ".git").mkdir(parents=True)
    assert known_as(part) == APP


def test_a_git_hooks_variables_are_ignored(tmp_path, monkeypatch):
    folder = repository(tmp_path / "client")
    monkeypatch.setenv("GIT_DIR", str(repository(tmp_path / "app", f"https://{APP}") / ".git"))
    assert is_known_by_its_place(folder)


def test_masking_a_clients_name_does_not_merge_two_clients(tmp_path):
    folders = [repository(tmp_path / name, f"https://git.example.com/{name}/app") for name in ("initech", "globex")]
    first, second = (known_as(folder, ["initech|globex"]) for folder in folders)
    assert first != second
    assert "initech" not in first


def test_a_git_that_hangs_is_not_waited_for(tmp_path):
    folder = repository(tmp_path / "app", f"https://{APP}")
    os.mkfifo(tmp_path / "never")
    git(folder, "config", "include.path", tmp_path / "never")
    began = time.monotonic()
    assert is_known_by_its_place(folder)
    assert time.monotonic() - began < 10


def test_nothing_fails_without_git_or_without_the_folder(tmp_path, monkeypatch):
    folder = repository(tmp_path / "app", f"https://{APP}")
    monkeypatch.setenv("PATH", "")
    assert is_known_by_its_place(folder)
    shutil.rmtree(folder)
    assert is_known_by_its_place(folder)
    assert known_as(tmp_path / os.fsdecode(b"not-utf-8-\xff")).encode()
