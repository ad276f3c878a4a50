"""What the agent reads between one compaction and the next."""

import pytest

from runtend.protocol.events import Milestone

READERS = {
    "sed": lambda agent, name, first: agent.bash(f"sed -n '{first},{first + 199}p' {name}", f"{name} from {first}"),
    "nl": lambda agent, name, first: agent.bash(f"nl -ba {name} | sed -n {first},{first + 199}p", f"{name} {first}"),
    "a tool": lambda agent, name, first: agent.call("Read", name, file_path=name, offset=str(first), limit="200"),
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize(("stride", "steered"), [(20, ["compaction_loop"]), (200, [])])
def test_the_same_passages_are_a_loop_and_the_next_ones_are_not(agent, read, stride, steered):
    for lap in range(3):
        assert agent.steered() == []
        for name in ("orders.py", "ledger.py", "spec.md"):
            read(agent, name, 1 + lap * stride)
        agent.tell(Milestone, type="compaction")
    assert agent.steered() == steered


def test_a_file_is_the_same_however_it_is_printed(agent):
    for command in ("cat -n ./app.py", "head -n 300 app.py", "cat app.py | head -250"):
        agent.bash(command, f"what {command} prints")
        agent.tell(Milestone, type="compaction")
    assert agent.steered() == ["compaction_loop"]


@pytest.mark.parametrize("then", ["edits", "reads on"])
def test_reading_the_task_again_and_going_on_is_progress(agent, then):
    for lap in range(6):
        for name in ("spec.md", "notes.md"):
            agent.bash(f"cat {name}", f"the text of {name}")
        agent.edit(f"part {lap}", "done") if then == "edits" else agent.explore(1)
        agent.tell(Milestone, type="compaction")
    assert agent.steered() == []


@pytest.mark.parametrize(("stride", "steered"), [(0, ["compaction_loop"]), (5, [])])
def test_a_part_that_is_named_in_another_way_is_compared_by_its_text(agent, stride, steered):
    for lap in range(4):
        agent.call("Read", f"from page {lap * stride}", file_path="spec.pdf", pages=f"{lap * stride}-99")
        agent.tell(Milestone, type="compaction")
    assert agent.steered() == steered
