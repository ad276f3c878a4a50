"""Lets the tap run in a sandbox that hides /tmp."""

import os
import shutil
import sys
from pathlib import Path

import tree_sitter
import tree_sitter_bash

import runtend


def move_out_of_tmp(prelude, packages):
    """Copy what the tap imports, for a checkout that is itself in /tmp."""
    for package in (runtend, tree_sitter, tree_sitter_bash):
        shutil.copytree(Path(package.__file__).parent, packages / package.__name__)
    script = prelude.read_text().replace(sys.executable, os.path.realpath(sys.executable))
    prelude.write_text(script.replace(str(Path(runtend.__file__).parents[1]), str(packages)))
