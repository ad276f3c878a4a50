import os

import pytest


def require(found, name):
    """A program that a contributor may lack, and that CI must have."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed; .ci/run shows how")
    return found
