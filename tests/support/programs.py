"""Programs that some tests need."""

import os

import pytest


def require(found, name):
    """Return a program that was found. Without it the test is skipped, except in CI, which must have them all."""
    if found:
        return found
    problem = f"{name} is not installed; .ci/run shows how"
    if os.environ.get("CI"):
        pytest.fail(problem)
    pytest.skip(problem)
