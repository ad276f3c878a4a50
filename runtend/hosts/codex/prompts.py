"""A thread's open prompts, as Codex's daemon reports them.

The daemon sends each prompt to every subscriber as a request, and takes the first answer. We only read them.
What a policy or the automatic reviewer decides is never sent.
"""

import threading
from dataclasses import dataclass
from typing import Any

from runtend.hosts.codex.jobs import unwrapped
from runtend.hosts.transcripts.asking import questions_as_text
from runtend.link.sessions.raw_events import RawNeeds


@dataclass(frozen=True, eq=False)  # Two prompts with the same words are still two.
class CodexPrompt:
    need: RawNeeds
    item: str = ""  # The id of the call that it holds up.


class DaemonPrompts:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[object, CodexPrompt] = {}  # By the id of the request, the oldest first.
        self._patches: dict[str, list[str]] = {}  # The files of each patch that is under way, by its item.
        self.shown: CodexPrompt | None = None
        self.turn_was_read = False  # Whether the user has had the latest turn's end in view, with no dialog over it.

    def requested(self, number: object, method: str, about: dict[str, Any]) -> None:
        """Take a request of the daemon's. It sends those that are still open again to each new subscriber."""
        with self._lock:
            need = self._need_in(method, about)
            if need and number not in self._open:
                self._open[number] = CodexPrompt(need, about.get("itemId", ""))
                self._choose_shown()

    def notified(self, method: str, about: dict[str, Any]) -> None:
        item = about.get("item") or {}
        with self._lock:
            match method:
                case "serverRequest/resolved":
                    self._open.pop(about.get("requestId"), None)
                case "thread/status/changed" if about["status"]["type"] == "notLoaded":
                    self._open = {}
                case "item/started" if item.get("type") == "fileChange":
                    self._patches[item["id"]] = [change["path"] for change in item["changes"]]
                case "item/completed":
                    self._patches.pop(item.get("id", ""), None)
                case "turn/started" | "turn/completed":
                    self._patches = {}
                    self.turn_was_read = False
                case "thread/readState/changed":
                    self.turn_was_read = not about["readState"].get("firstUnread")
            self._choose_shown()

    def forget(self) -> None:
        """Drop all prompts, since their answers would not be heard of any more."""
        with self._lock:
            self._open = {}
            self._choose_shown()

    def held_items(self) -> set[str]:
        with self._lock:
            return {prompt.item for prompt in self._open.values()}

    def _choose_shown(self) -> None:
        """Do as Codex's terminal does: keep a prompt up until it is answered, and then show the newest."""
        if self.shown not in self._open.values():
            self.shown = next(reversed(self._open.values()), None)

    def _need_in(self, method: str, about: dict[str, Any]) -> RawNeeds | None:
        match method:
            case "item/commandExecution/requestApproval":
                return _command_need(about)
            case "item/fileChange/requestApproval":
                return patch_need(self._patches.get(about.get("itemId", ""), []))
            case "item/permissions/requestApproval":
                asked = about.get("reason") or "More access than the sandbox gives"
                return RawNeeds(needs="permission", asked=asked, places=_folder_of(about))
            case "item/tool/requestUserInput" if about.get("isBlocking", True):
                return RawNeeds(needs="answer", asked=questions_as_text(about.get("questions")))
            case "mcpServer/elicitation/request":
                return _elicitation_need(about)
        return None


def patch_need(files: list[str]) -> RawNeeds:
    names = ", ".join(files) or "files"
    return RawNeeds(needs="permission", asked=f"Edit {names}", places=files)


def _command_need(about: dict[str, Any]) -> RawNeeds:
    network = about.get("networkApprovalContext")
    if network:
        asked = f"Network access to {network['host']}"
    else:
        asked = unwrapped(about.get("command") or about.get("reason") or "")
    return RawNeeds(needs="permission", asked=asked, places=_folder_of(about))


def _elicitation_need(about: dict[str, Any]) -> RawNeeds:
    """Return what an MCP server asks. Codex asks leave to call such a server's tool in the same form."""
    words = about.get("message") or about.get("title") or ""
    if "codex_approval_kind" in (about.get("_meta") or {}):
        return RawNeeds(needs="permission", asked=words)
    return RawNeeds(needs="answer", asked=f"{about['serverName']}: {words}")


def _folder_of(about: dict[str, Any]) -> list[str]:
    if about.get("cwd"):
        return [about["cwd"]]
    return []
