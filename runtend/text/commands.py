"""What can be told from a job's command line."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from runtend.text.shell import SimpleCommand, simple_commands, skip_options


class _Use(NamedTuple):
    """A way to call some programs. Each field is a pattern for whole words."""

    program: str
    subcommand: str = ""  # The first words after its own options, joined by spaces.
    needs: str = ""  # One of its arguments.
    unless: str = ""  # None of its arguments.

    def matches(self, program: str, arguments: Sequence[str]) -> bool:
        return bool(
            re.fullmatch(self.program, program)
            and (not self.subcommand or re.match(rf"(?:{self.subcommand})(?: |$)", " ".join(_operands(arguments))))
            and (not self.needs or _has(arguments, self.needs))
            and not (self.unless and _has(arguments, self.unless))
        )


_CONTAINERS = "docker|podman|nerdctl"
_COMPOSE = "docker-compose|podman-compose"
_FOLLOW = r"-[a-zA-Z]*[fF]\w*|--follow(=(name|descriptor|true))?"
_WATCH = r"--watch(All)?(=true)?"

_FOLLOWERS = (
    _Use("tail|journalctl", needs=_FOLLOW, unless="--pid(=.*)?"),
    _Use(f"{_CONTAINERS}|{_COMPOSE}|kubectl", "(compose )?logs", needs=_FOLLOW),
)
_SERVICES = (
    *_FOLLOWERS,
    _Use(r"uvicorn|hypercorn|daphne|nodemon|http\.server|http-server|llama-server|webpack-dev-server|watch|ptw"),
    _Use("gunicorn", unless="--check-config|--print-config"),
    _Use("tensorboard", unless="--inspect"),
    _Use("nginx", unless="-q?[tTvV]q?|-s"),
    _Use("redis-server|valkey-server", unless="-v|--test-memory|--check-system"),
    _Use("mongod", unless="--repair|--shutdown"),
    _Use("inotifywait", needs="-[a-z]*m[a-z]*|--monitor"),
    _Use("jupyter-(lab|notebook|server)", unless="build|clean|list|stop|password|extension|--generate-config"),
    _Use("jupyter", "(lab|notebook|server)(?! (build|clean|list|stop|password|extension))", unless="--generate-config"),
    _Use("vite", unless="build|optimize|-v"),
    _Use("caddy", "run|file-server|reverse-proxy"),
    _Use("flask|streamlit|fastapi", "run|dev"),
    _Use("next|nuxt|astro|ng|hugo|jekyll|mkdocs|webpack|rails|vllm|ollama|mlflow", "dev|start|serve|server|ui"),
    _Use(r"manage\.py|django-admin", "runserver"),
    _Use("celery", "worker|beat|flower"),
    _Use("kubectl", "port-forward"),
    _Use("npm|yarn|pnpm|bun", r"(run )?(dev|start|serve|storybook|([\w-]+:)?watch)"),
    _Use("npm|yarn|pnpm|bun|jest|mocha|esbuild|sass|tailwindcss|webpack|vite|vitest|ng|deno", needs=_WATCH),
    _Use("tsc|rollup|webpack|vite|vitest", needs=f"-w|{_WATCH}", unless="false"),
    _Use("cargo|dotnet|tsx|vitest|webpack", "watch"),
)
_ONLY_PRINTS = "--help|--version|-h"
# These prepare for a line's work or wait for it, and say nothing of what it is.
_INCIDENTAL = {"cd", "export", "source", ".", "set", "trap", "echo", "printf", "true", "sleep", "wait", "disown"}

_SUBMITTERS = (
    _Use("sbatch|qsub|bsub|condor_submit", unless=r"--wait|-W|-K|-I\w?|-sync"),
    _Use(f"{_CONTAINERS}|{_COMPOSE}", "(compose )?up", needs="-d|--detach"),
    _Use("kubectl", "apply|create"),
    _Use("systemctl", "(re)?start"),
    _Use("tmux", "new(-session)?", needs=r"-d\w*"),
    _Use("screen", needs=r"-d\w*"),
)
_CLIENTS = (
    _Use("ssh|mosh|autossh|sshpass|pdsh|nsenter"),
    _Use(f"{_CONTAINERS}|{_COMPOSE}|kubectl|oc|lxc", needs="exec|run|attach|logs|up"),
    _Use("gcloud", "compute ssh"),
    _Use("modal", "run"),
    _Use("ray", "job submit"),
    _Use("sky", "launch|exec"),
)

# Options of the programs above that can stand before a subcommand, and take the next word.
_WITH_VALUE = (
    *("-A", "--app", "-b", "--broker", "-n", "--namespace", "--context", "--kubeconfig", "-H", "--host"),
    *("-f", "--file", "-p", "--project-name", "--profile", "--env-file", "-C", "--dir", "--cwd", "--prefix"),
    *("-F", "--filter", "-w", "--workspace", "-L", "-S"),
)
_RUN_WITHOUT_VALUE = re.compile(r"-[itdPq]+|--(detach|rm|init|privileged|interactive|tty|read-only)|-.*=.*")


@lru_cache(maxsize=4096)
def is_service(command: str) -> bool:
    """Whether it is meant to run until it is stopped."""
    pipelines = _pipelines([c for c in simple_commands(command) if not c.substituted])
    work = [pipeline for pipeline in pipelines if not all(c.program in _INCIDENTAL for c in pipeline)]
    background = [pipeline for pipeline in work if pipeline[-1].after == "&"]
    # The job is what the line ends up waiting for. In `train > log & tail -f log`, that is the training.
    last = [pipeline for pipeline in work if not pipeline[-1].background][-1:]
    if not last or (background and _is_one_of(_FOLLOWERS, last[0][0])):
        last = background or work[-1:]
    return bool(last) and all(any(map(_serves, pipeline)) for pipeline in last)


def follows_output(command: str) -> bool:
    return any(_is_one_of(_FOLLOWERS, part) for part in simple_commands(command))


def has_own_deadline(command: str) -> bool:
    """As when a server is started only for a look at it."""
    return any(c.program == "sleep" or {"timeout", "gtimeout"} & set(c.wrappers) for c in simple_commands(command))


def runs_elsewhere(command: str) -> str | None:
    """The tool that is only a client of the real work, so that ending it would stop nothing."""
    return _first_tool(_CLIENTS, command) or hands_off(command)


def hands_off(command: str) -> str | None:
    """The tool that submits the work elsewhere and returns, leaving nothing here to watch."""
    detached = (f"{c.program} run" for c in simple_commands(command) if _runs_detached(c))
    return _first_tool(_SUBMITTERS, command) or next(detached, None)


def leaves_work_running(command: str) -> bool:
    """Whether its end may be only its launcher's."""
    return bool(hands_off(command)) or any(c.background or "setsid" in c.wrappers for c in simple_commands(command))


def _pipelines(commands: list[SimpleCommand]) -> list[list[SimpleCommand]]:
    pipelines: list[list[SimpleCommand]] = []
    for command in commands:
        if not (command.reads_pipe and pipelines):
            pipelines.append([])
        pipelines[-1].append(command)
    return pipelines


def _serves(command: SimpleCommand) -> bool:
    # `-h 0.0.0.0` names a host, where a last `-h` asks for help.
    only_prints = _has(command.arguments[-1:], _ONLY_PRINTS)
    return not only_prints and _is_one_of(_SERVICES, command)


def _is_one_of(uses: Sequence[_Use], command: SimpleCommand) -> bool:
    return any(use.matches(words[0].rpartition("/")[2], words[1:]) for words in _readings(command) for use in uses)


def _readings(command: SimpleCommand) -> list[Sequence[str]]:
    """The command, and what it starts: the module of `python -m uvicorn`, or the program of `yarn vite`."""
    inner: Sequence[str] = ()
    if re.fullmatch(r"python[\d.]*", command.program):
        inner = skip_options(command.arguments, ("-W", "-X"))
    elif command.program in ("yarn", "pnpm"):
        inner = skip_options(command.arguments, _WITH_VALUE)
    if inner:
        return [command.words, inner]
    return [command.words]


def _first_tool(uses: Sequence[_Use], line: str) -> str | None:
    for command in simple_commands(line):
        if use := next((use for use in uses if use.matches(command.program, command.arguments)), None):
            named = re.match(rf"(?:{use.subcommand})(?= |$)", " ".join(_operands(command.arguments)))
            return f"{command.program} {named[0] if named else ''}".strip()
    return None


def _runs_detached(command: SimpleCommand) -> bool:
    if not _Use(f"{_CONTAINERS}|{_COMPOSE}", "(compose |container )?run").matches(command.program, command.arguments):
        return False
    if "run" in command.arguments:
        words = command.arguments[command.arguments.index("run") + 1 :]
    else:
        words = ()
    # Only the options before the image are docker's own: `docker run image ls -d` stays attached.
    rest = skip_options(words, [word for word in words if not _RUN_WITHOUT_VALUE.fullmatch(word)])
    return _has(words[: len(words) - len(rest)], "--detach|-[it]*d[it]*")


def _operands(arguments: Sequence[str]) -> list[str]:
    """The first few words that are neither options nor their values."""
    found: list[str] = []
    while len(found) < 3 and (arguments := skip_options(arguments, _WITH_VALUE)):
        found.append(arguments[0])
        arguments = arguments[1:]
    return found


def _has(arguments: Sequence[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, argument) for argument in arguments)
