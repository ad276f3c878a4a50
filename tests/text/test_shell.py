import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtend.text.shell import simple_commands


def programs(line):
    return [command.program for command in simple_commands(line)]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("""pytest -k 'a; b' "c \\"d\\""e\\ f $'g\\n' ''""", ("pytest", "-k", "a; b", 'c "d"e f', "g\n", "")),
        ('echo "$HOME/训练" {😀', ("echo", "$HOME/训练", "{😀")),
        ("make > build.log -j 4", ("make", "-j", "4")),
        ("make \\\n  all # quickly", ("make", "all")),
        ("export A='b c'", ("export", "A=b c")),
        ("[ -f out ]", ("[", "-f", "out", "]")),
        ("env", ("env",)),
        ("bash build.sh -c x", ("bash", "build.sh", "-c", "x")),
    ],
)
def test_words_come_unquoted_and_unexpanded(line, words):
    assert [command.words for command in simple_commands(line)] == [words]


@pytest.mark.parametrize(
    ("prefix", "wrappers"),
    [
        ("A=1 B='2 3'", ()),
        ("sudo -u ml /usr/bin/env -u X A=1 nohup", ("sudo", "env", "nohup")),
        ("time timeout -s KILL 1h nice -n 5", ("time", "timeout", "nice")),
        ("uv run --with rich --", ("uv run",)),
        ("npx -y", ("npx",)),
    ],
)
def test_wrappers_are_looked_through(prefix, wrappers):
    [command] = simple_commands(f"{prefix} ./bin/tool -n 1")
    assert (command.program, command.arguments, command.wrappers) == ("tool", ("-n", "1"), wrappers)


@pytest.mark.parametrize("line", ["bash -euo pipefail -lc 'a && b' > log &", "{ sh <<E\na && b\nE\n} > log &"])
def test_the_commands_of_a_shells_script_take_its_place(line):
    assert [(c.program, c.background, c.outputs[0].file) for c in simple_commands(line)] == [
        ("a", True, "log"),
        ("b", True, "log"),
    ]


def test_each_command_knows_its_place():
    found = simple_commands("a; b && c 2>&1 | d &\ne || (f; g) | h\ni")
    assert [c.after for c in found] == [";", "&&", "|", "&", "||", ";", "|", ";", ""]
    assert [c.program for c in found if c.background] == ["b", "c", "d"]
    assert [c.program for c in found if c.reads_pipe] == ["d", "h"]


def test_a_redirection_belongs_to_its_own_command_or_group():
    found = simple_commands("a && b >> 'my log' 2>&1 < in; { c; d 2> /dev/null; } &> all")
    assert [[o.file for o in c.outputs if o.file] for c in found] == [[], ["my log"], ["all"], ["all"]]


def test_a_loops_commands_are_found_and_substitutions_are_marked():
    found = simple_commands("id=$(sbatch job); while squeue; do sleep 5; done; cat out")
    assert [(c.program, c.substituted) for c in found] == [
        ("sbatch", True),
        ("squeue", False),
        ("sleep", False),
        ("cat", False),
    ]


def test_a_here_document_is_text():
    cat, python = simple_commands("cat <<'E' > a.py && python a.py\nrm -r x\nE")
    assert (cat.heredoc, cat.outputs[0].file, python.before) == ("rm -r x\n", "a.py", "&&")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("bash -c 'cd x && python tra", ["cd", "python"]),
        ('echo "a; b', ["echo"]),
        ("cat > a.sh <<E\nrm x; it's\nreboot", ["cat"]),
        ("make &&", ["make"]),
        ("a ) b; c", ["a", "c"]),
        ("", []),
    ],
)
def test_cut_or_invalid_text_gives_what_can_be_made_out(line, expected):
    assert programs(line) == expected


@pytest.mark.parametrize(
    "rest",
    ["( " * 3000 + "b" + " )" * 3000, "$(" * 5000, "b && " * 3000, "sudo " * 3000, "cat <<E | " * 1500],
    ids=lambda rest: rest[:8],
)
def test_deep_nesting_and_long_lists_are_survived(rest):
    assert programs(f"a; {rest}")[0] == "a"


@settings(max_examples=50, deadline=None)
@given(st.lists(st.text()))
def test_quoted_words_come_back_as_they_were(arguments):
    quoted = " ".join(word if word.startswith("'") else f"'{word}'" for word in map(shlex.quote, arguments))
    assert simple_commands(f"tool {quoted}")[0].arguments == tuple(arguments)
