"""The layout of `top` and `status`, at any size and with any text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from runtend.cli.status import tables
from runtend.cli.status.ids import short_ids
from runtend.cli.top.board import Board, Detail
from runtend.cli.top.screen import draw
from runtend.cli.top.tmux import NoJumpError, find_pane
from runtend.protocol.events import SessionTerminal
from runtend.protocol.leftovers import Leftover
from runtend.protocol.session_card import SessionCard
from runtend.protocol.status import Glance, SessionPage, SessionSummary

NOW = 1_800_000_000
AWKWARD = "修复结账页面的错误 \x1b[2J\x1b]0;title\x07 <b>[bold]{0}</b>\te\u0301\n" * 4


def session(name, task="a task", **fields):
    card = SessionCard(state="working", last_event_at=NOW, stuck=None, outcomes=[], request=task, doing=task)
    usual = {"owner": "ada", "host": "codex", "machine": "laptop", "cwd": "/src", "mode": "act", "project": "shop"}
    usual |= {"opened_at": NOW, "parent": None, "supervised": True, "activity": card, "state": "working"}
    return SessionSummary(id=name, **(usual | fields))


def blocked(name, task="a task", **fields):
    return session(name, task, state="blocked", needs="permission", needs_since=NOW - 90, **fields)


def leftover(name, command="npm run dev"):
    usual = {"session": "a", "host": "codex", "pid": 7, "processes": 2, "rss": 412 * 2**20, "started_at": NOW}
    return Leftover(id=name, project=command, command=command, ports=[3000], **usual)


def hear(board, *sessions):
    board.hear(Glance(now=NOW, watches=[], sessions=list(sessions), behind=False), NOW)


def screen(board, width=80, height=24):
    return ["".join(text for _, text in line) for line in draw(board, "the local monitor", width, height)]


@given(st.integers(1, 200), st.integers(1, 50), st.sampled_from(["list", "detail", "blind", "notice"]))
def test_the_screen_fits_any_terminal_and_holds_no_control_codes(width, height, view):
    board = Board()
    hear(board, blocked("a", AWKWARD, asked=AWKWARD, project=AWKWARD, machine=AWKWARD), session("b", host=AWKWARD))
    board.leftovers = [leftover(f"p-{number}", AWKWARD) for number in range(9)]
    if view == "detail":
        board.detail = Detail(board.rows[0], AWKWARD)
    elif view != "list":
        setattr(board, view, AWKWARD)

    lines = screen(board, width, height)
    assert len(lines) == height
    assert all(line.isprintable() and wcswidth(line) <= width for line in lines)


def test_what_is_left_running_has_its_port_and_memory_and_leaves_the_list_its_room():
    board = Board(leftovers=[leftover(f"p-{number}") for number in range(30)])
    hear(board, blocked("a", "migrate the orders"))
    lines = screen(board)
    assert any("migrate the orders" in line for line in lines)
    assert any("26 more in runtend status" in line for line in lines)
    assert [line.split()[:5] for line in lines if "p-0" in line] == [["p-0", "412", "MB", "port", "3000"]]


def test_the_selection_follows_its_row_and_stays_in_view():
    others = [session(f"s{number}") for number in range(30)]
    board = Board(last_key_at=NOW)
    hear(board, *others, session("mine", "my own task"))
    board.move(30)
    assert "▌ ▸ shop  my own task" in "".join(screen(board))

    hear(board, *others, blocked("mine", "my own task"))
    assert screen(board)[2:4] == [" NEEDS YOU", f"▌ ● {'shop  my own task':53}needs permission    1m"]
    hear(board)
    assert "  No agent or job is running." in screen(board)


def test_a_list_that_is_left_alone_keeps_what_is_urgent_in_view():
    board = Board()
    hear(board, session("first"))
    hear(
        board, blocked("urgent", "the urgent task"), *(session(f"s{number}") for number in range(30)), session("first")
    )
    assert "the urgent task" in screen(board)[3]


def test_emoji_whose_width_terminals_disagree_on_are_shown_by_their_plain_parts():
    board = Board()
    hear(board, session("a", "\u2714\ufe0f built \U0001f469\U0001f3fd\u200d\U0001f4bb"))
    line = screen(board)[3]
    assert "\u2714 built \U0001f469\U0001f4bb " in line
    assert wcswidth(line) == 79


@pytest.mark.parametrize("width", [30, 80, 200])
def test_status_fits_its_terminal(monkeypatch, width):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("COLUMNS", str(width))
    found = SessionPage(total=1, now=NOW, sessions=[blocked("a1", AWKWARD, asked=AWKWARD)])
    _, row, _ = tables.describe_found_sessions(found).split("\n")
    assert row.startswith("a1  needs permission  1m")
    assert 0 < wcswidth(row) <= width


def test_a_short_id_is_long_enough_to_name_one_thing():
    ids = ["session-0198c4d2-77aa", "session-0198c4d2-91e0", "7f3c2a9e-51b4-4c0d", "s1", "s12"]
    assert short_ids(ids) == dict(
        zip(ids, ["session-0198c4d2-7", "session-0198c4d2-9", "7f3c2a9e-5", "s1", "s12"], strict=True)
    )


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"machine": "devbox"}, "runs on devbox"),
        ({"state": "lost_contact"}, "is gone"),
        ({}, "no terminal"),
        ({"terminal": SessionTerminal(device="/dev/ttys004")}, "not in tmux. Its terminal is /dev/ttys004"),
        ({"terminal": SessionTerminal(device="/dev/ttys004", tmux_socket="/none", tmux_pane="%1;")}, "not in tmux."),
    ],
)
def test_a_jump_that_cannot_be_made_says_why(monkeypatch, fields, why):
    monkeypatch.setattr("socket.gethostname", lambda: "laptop")
    with pytest.raises(NoJumpError, match=why):
        find_pane(session("a", **fields), [])
