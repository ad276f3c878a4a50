"""What can be told from a job's command line."""

import re
from functools import lru_cache

_START = r"(?:^|[;&|('\"]|\b(?:sudo|nohup|exec|env|time|timeout \S+|then|do)\s)\s*(?:\w+=\S*\s+)*(?:[\w./-]*/)?"
_SAME_COMMAND = r"[^;&|]{0,400}"

_HANDS_OFF = re.compile(
    _START
    + "(?:"
    + rf"(?P<a>sbatch|qsub|bsub|condor_submit)\b(?!{_SAME_COMMAND}\s(?:--wait|-W|-K|-I\w?|-sync)(?:\s|$))"
    + rf"|(?P<b>(?:docker|podman)[ -](?:compose\s{_SAME_COMMAND}?\bup|compose up|run))"
    # Only the options before the image belong to docker: `docker run img ls -d` stays attached.
    + r"(?:\s+-[\w-]+(?:[= ][^\s-]\S*)?){0,40}?\s+(?:--detach|-[it]*d[it]*)(?:\s|$|['\"])"
    + r"|(?P<c>kubectl (?:apply|create)|systemctl (?:--user )?(?:re)?start)\b"
    + rf"|(?P<d>tmux new(?:-session)?|screen)\b{_SAME_COMMAND}\s-d\w*"
    + ")"
)


_REMOTE = re.compile(
    _START
    + r"(?:(?P<a>ssh|mosh|autossh|sshpass|pdsh|nsenter)\s"
    + r"|(?P<b>(?:docker|podman|nerdctl|kubectl|oc|lxc))[ -](?:\S+\s+){0,8}?(?:exec|run|attach|logs|up)\b"
    + r"|(?P<c>gcloud compute ssh|modal run|ray job submit|sky (?:launch|exec)))"
)


_SERVICE = re.compile(
    _START
    + r"(?:(?:uv|poetry|pipenv|bundle|npx|pnpm|python[\d.]*)(?: run| exec| -m)? )?(?:"
    + r"tensorboard|jupyter[ -](?:lab|notebook|server)|uvicorn|gunicorn|hypercorn|daphne|nodemon"
    + r"|http\.server|http-server|redis-server|mongod|nginx|caddy|llama-server"
    + r"|vite(?! build)|webpack-dev-server|watch|inotifywait"
    + r"|(?:npm|yarn|pnpm|bun)(?: run)? (?:dev|start|serve|watch|storybook)"
    + r"|(?:flask|streamlit|fastapi) [^;&|]{0,80}?(?:run|dev)"
    + r"|(?:next|nuxt|astro|ng|hugo|jekyll|mkdocs|webpack|rails|vllm|ollama|mlflow) (?:dev|start|serve|server|ui)"
    + r"|\S{0,200}manage\.py runserver|celery [^;&|]{0,80}?(?:worker|flower)|kubectl port-forward"
    + rf"|(?:tail|journalctl|(?:docker|kubectl)(?: compose)? logs){_SAME_COMMAND}?\s(?:-\w*[fF]\w*|--follow)"
    + rf"|(?:tsc|jest|webpack|esbuild){_SAME_COMMAND}?\s--watch"
    + r")(?![\w.-])[^;&]*$"  # Last in its line of commands: a server sent to the background is not the job.
)


@lru_cache(maxsize=4096)
def is_service(command: str) -> bool:
    return bool(_SERVICE.search(command.replace("2>&1", "")))


def runs_elsewhere(command: str) -> str | None:
    """The tool that is only a client of the real work, so that ending it would stop nothing."""
    found = _REMOTE.search(command)
    return found[found.lastgroup or 0] if found else hands_off(command)


def hands_off(command: str) -> str | None:
    """The tool that submits the work elsewhere and returns, leaving nothing here to watch."""
    found = _HANDS_OFF.search(command)
    return found[found.lastgroup or 0] if found else None


def leaves_work_running(command: str) -> bool:
    """Whether its end may be only its launcher's."""
    return bool(hands_off(command) or re.search(r"(?<![&>|])&(?![&>])|\bsetsid\b", command))
