"""Permission prompts, and the commands that asked most often."""

from collections import Counter
from collections.abc import Iterator, Sequence

from runtend.cli.review.past import PastSession
from runtend.cli.review.stretch import BLOCKED, Stretch
from runtend.cli.review.topics.topic import Topic
from runtend.cli.review.waits import PastWait
from runtend.hosts.registry import HOSTS
from runtend.text.calls import Call, read_call
from runtend.text.commands.naming import asking_commands, command_name, is_harmless
from runtend.text.display import brief, duration

SHOWN_NAMES = 6
SHOWN_ALLOWED = 4
OFTEN = 3
NAME_CHARS = 40
COMMAND_CHARS = 300
EDITS = "file edits"
REFUSED = "it waited for permission, which was refused"


def find(past: PastSession) -> Iterator[Stretch]:
    for wait in past.waits:
        if wait.need == "permission":
            yield _stretch(wait)


def _stretch(wait: PastWait) -> Stretch:
    summary = "it waited for permission"
    if wait.refused:
        summary = REFUSED
    stretch = Stretch(BLOCKED, "permission", summary, [], wait.line, wait.began, wait.seconds, inferred=wait.inferred)

    # Where the host records the prompt, what it asks begins with the command or the tool.
    call = wait.call or read_call("", {"command": wait.asked})
    stretch.evidence = [brief(_describe(wait.tool, call), COMMAND_CHARS)]
    if call.shell:
        commands = asking_commands(call.text)
        names = [command_name(command) for command in commands]
        stretch.harmless = all(map(is_harmless, commands)) and not wait.refused
    elif call.edits:
        names = [EDITS]
    else:
        names = [wait.tool]
    stretch.asked_for = [brief(name, NAME_CHARS) for name in dict.fromkeys(names) if name]
    return stretch


def _describe(tool: str, call: Call) -> str:
    if call.shell:
        return call.text
    return f"{tool} {call.path or call.text}"


def remarks(prompts: Sequence[Stretch]) -> list[str]:
    times = Counter(name for prompt in prompts for name in prompt.asked_for)
    most = ", ".join(f"{name} ({count})" for name, count in times.most_common(SHOWN_NAMES) if count > 1)
    if not most:
        return []
    return [f"Asked most often: {most}.", *_advice_on_edits(prompts), *_advice_on_commands(prompts)]


def _advice_on_edits(prompts: Sequence[Stretch]) -> Iterator[str]:
    for host in HOSTS:
        edits = [prompt for prompt in prompts if prompt.host == host.name and prompt.asked_for == [EDITS]]
        if host.allowed_edits and len(edits) >= OFTEN:
            took = duration(sum(prompt.seconds for prompt in edits))
            yield f"File edits took {took} of this. {host.title}'s {host.allowed_edits} allows those in the project."


def _advice_on_commands(prompts: Sequence[Stretch]) -> list[str]:
    """Count only the prompts that allowing would have spared."""
    spared = [prompt for prompt in prompts if prompt.harmless]
    times = Counter(name for prompt in spared for name in prompt.asked_for)
    refused = {name for prompt in prompts if prompt.summary == REFUSED for name in prompt.asked_for}
    names = [name for name, count in times.most_common() if count >= OFTEN and name not in refused]
    used = {prompt.host for prompt in spared}
    hosts = [host for host in HOSTS if host.name in used and host.allowed_commands]
    if not (names and hosts):
        return []

    places = " or ".join(f"{host.title}'s {host.allowed_commands}" for host in hosts)
    return [f"{places} can allow those that only read or check: {', '.join(names[:SHOWN_ALLOWED])}."]


TOPIC = Topic(
    name="permission",
    one="permission prompt",
    many="permission prompts",
    find=find,
    quotes="calls",
    step="Install runtend, which tells you when a prompt is left waiting.",
    remarks=remarks,
)
