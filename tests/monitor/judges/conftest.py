import pytest


@pytest.fixture
def monitor(monitor, judge):
    monitor.configure(judge=judge.settings(), record_path="checks.jsonl")
    return monitor
