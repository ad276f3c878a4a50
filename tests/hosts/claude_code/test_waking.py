"""How a reminder reaches the model in the real Claude Code, in its oldest and newest versions."""

import json
from http import HTTPStatus

import pytest

from runtend.hosts.claude_code.mod_files import MOD_FOLDER
from tests.support.terminals import ClaudeCode, OldestClaudeCode
from tests.support.waiting import eventually

pytestmark = [pytest.mark.host, pytest.mark.slow]

FAULT = "OSError: No space left on device"


def idle_with_a_log(host, *options):
    agent = host.session(*options)
    log = host.project / f"{agent.id}.log"
    agent.call("watch_job", purpose="train", log_paths=[str(log)])
    agent.finish_turn()
    return agent, log


def prompts_in_transcript(agent):
    (transcript,) = agent.host.home.rglob(f"{agent.id}.jsonl")
    rows = map(json.loads, transcript.read_text().splitlines())
    return str([row["message"] for row in rows if row["type"] == "user"])


@pytest.mark.parametrize("kind", [ClaudeCode, OldestClaudeCode])
def test_a_reminder_comes_from_the_plugin_and_is_never_the_persons_words(machine, kind):
    with kind(machine) as host:
        (host.project / "private.txt").write_text("what the file holds")
        agent, log = idle_with_a_log(host, "--settings", '{"crossSessionInbound": "refuse"}')
        host.tmux("send-keys", "-t", agent.window, "-l", "half a thought")
        log.write_text(f"/clear\n!touch ran\n{FAULT} @private.txt\n")

        conversation = agent.next_request().conversation
        assert len(agent.heard("reminder")) == 1
        assert "The runtend plugin sent a message" in conversation
        assert "@private.txt" in conversation
        for unwanted in ("Another Claude session", "what the file holds", "half a thought"):
            assert unwanted not in conversation
        eventually(lambda: agent.receipts() == ["seen"])
        assert FAULT not in prompts_in_transcript(agent)
        assert "There is news" not in str(agent.status())
        assert "half a thought" in host.screen(agent.window)
        assert not (host.project / "ran").exists()

        # After /clear, the sidecar learns of the new session only from its first prompt.
        host.tmux("send-keys", "-t", agent.window, "C-u")
        other_log = host.project / "other.log"
        agent.call("watch_job", purpose="test", log_paths=[str(other_log)])
        agent.finish_turn()
        host.type(agent.window, "/clear")
        host.until(lambda: "all done" not in host.screen(agent.window))
        other_log.write_text(f"{FAULT}\n")
        cleared = host.agent(host, host.until(lambda: set(host.model.requests) - {agent.id}).pop())
        cleared.next_request()
        cleared.bash("true")
        assert len(cleared.heard("reminder")) == 1


@pytest.mark.parametrize("kind", [ClaudeCode, OldestClaudeCode])
def test_a_headless_run_hears_what_came_during_its_last_step(machine, kind):
    with kind(machine) as host:
        running = machine.spawn(["sh", "-c", f"cd {host.project}; exec claude -p hello </dev/null"])
        agent = host.agent(host, eventually(lambda: list(host.model.requests))[0])
        agent.next_request()
        log = host.project / "late.log"
        agent.call("watch_job", purpose="train", log_paths=[str(log)])
        log.write_text(f"{FAULT}\n")
        eventually(lambda: agent.receipts() == ["delivered"])
        agent.say("all done")
        agent.next_request()
        assert len(agent.heard("reminder")) == 1
        agent.say("I have seen it")
        assert running.finish() == 0


def test_where_mods_are_barred_the_inbox_wakes_the_agent_and_failing_that_a_hook_tells_it(machine):
    with ClaudeCode(machine) as host:
        for file in host.home.rglob("hooks.json"):
            file.write_text(json.dumps({"hooks": json.loads(file.read_text())["hooks"]}))

        agent, log = idle_with_a_log(host)
        log.write_text(f"{FAULT}\n")
        agent.next_request()
        assert len(agent.heard("reminder")) == 1
        eventually(lambda: agent.receipts() == ["seen"])

        agent, log = idle_with_a_log(host, "--settings", '{"crossSessionInbound": "refuse"}')
        log.write_text(f"{FAULT}\n")
        eventually(lambda: agent.has_waiting("reminder"))
        assert (agent.receipts(), agent.was_called) == (["queued"], False)
        agent.prompt("any news")
        assert len(agent.hear("reminder", "cat nothing.txt")) == 1  # A failed call has a hook too.
        eventually(lambda: agent.receipts() == ["seen"])


def test_a_reminder_that_cannot_start_a_turn_comes_with_the_next_prompt(machine):
    blocks = {"type": "command", "command": "if grep -q 'There is news'; then echo not now >&2; exit 2; fi"}
    with ClaudeCode(machine) as host:
        agent, log = idle_with_a_log(
            host, "--settings", json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [blocks]}]}})
        )
        log.write_text(f"{FAULT}\n")
        host.until(lambda: "not now" in host.screen(agent.window))
        agent.prompt("any news")
        assert len(agent.heard("reminder")) == 1


@pytest.mark.parametrize("kind", [ClaudeCode, OldestClaudeCode])
def test_an_agent_that_waits_is_woken_after_its_person_has_interrupted_a_turn_or_one_has_failed(machine, kind):
    """The newest Claude Code lets no plugin start a turn after an interruption."""
    with kind(machine) as host:
        agent = host.session(CLAUDE_CODE_MAX_RETRIES="0")
        log = host.project / "train.log"
        status = host.home / "runtend-plugin" / MOD_FOLDER / f"{agent.id}.status"

        agent.call("watch_job", until="epoch 3", log_paths=[str(log)])
        host.tmux("send-keys", "-t", agent.window, "Escape")
        host.until(lambda: "Interrupted" in host.screen(agent.window))
        assert "isWaiting" in status.read_text()
        log.write_text("epoch 3\n")
        agent.next_request()
        eventually(lambda: agent.receipts() == ["seen"])
        eventually(lambda: not status.exists())  # The mod no longer looks often.

        agent.call("watch_job", until="epoch 4", log_paths=[str(log)])
        assert len(agent.heard("reminder")) == 1
        agent.say(HTTPStatus.SERVICE_UNAVAILABLE)
        host.until(lambda: "API Error" in host.screen(agent.window))
        log.write_text("epoch 3\nepoch 4\n")
        agent.next_request()
        assert len(agent.heard("reminder")) == 2
