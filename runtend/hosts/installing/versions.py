"""Finds a host's version, and says what is known of the adapter in it."""

import os
import re

from packaging.version import Version

from runtend.errors import RuntendError
from runtend.hosts.host import Host
from runtend.hosts.installing.programs import run_host
from runtend.text.display import brief

_VERSION = re.compile(r"\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?")


def version_of(program: str) -> str:
    done = run_host([program, "--version"], dict(os.environ))
    found = _VERSION.search(done.stdout)
    if done.returncode or not found:
        raise RuntendError(f"`{program} --version` gave no version: {brief(done.stderr or done.stdout, 200)}")
    return found[0]


def version_problem(host: Host, version: str) -> str | None:
    """Return what does not work in this version, if it is too old."""
    support = host.support
    if Version(version) >= Version(support.oldest):
        return None
    return f"{host.title} {version} is too old: {support.when_older}. Upgrade it to {support.oldest} or later"


def describe_support(host: Host, version: str) -> str:
    """Return what the adapter can do, and whether the tests have shown that in this version."""
    support = host.support
    tested = [support.oldest]
    if support.newest != support.oldest:
        tested.append(support.newest)

    if version in tested:
        words = f"Tested in this version: {support.can}"
    else:
        words = f"Unchecked in this version, and tested in {' and '.join(tested)}: {support.can}"
    if support.cannot:
        words += f". Missing: {support.cannot}"
    return words
