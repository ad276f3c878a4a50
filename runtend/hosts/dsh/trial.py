"""Runs `doctor`'s trial in DSH."""

from pathlib import Path
from subprocess import CompletedProcess

from runtend.hosts.dsh import patch_file
from runtend.hosts.dsh.install import PATCH_FILE, DshInstallation
from runtend.hosts.installing.programs import run_host
from runtend.hosts.trial.anthropic_messages import MessagesRequest
from runtend.hosts.trial.trial import Trial, plain_environment


class DshRequest(MessagesRequest):
    @property
    def is_aside(self) -> bool:
        return "x-deepseek-harness-compact" in self.headers or super().is_aside


class DshTrial(Trial):
    wire_format = DshRequest

    def __init__(self, installation: DshInstallation) -> None:
        super().__init__()
        self._installation = installation

    def launch(self, scratch: Path, model_url: str) -> CompletedProcess[str]:
        entry = self._installation.entry() or {}
        patch = patch_file.with_row("", entry["name"], entry["config"] | {"mode": "act"})
        (scratch / PATCH_FILE).write_text(patch, encoding="utf-8")

        homes = {"HOME": str(Path.home()), "DSH_HOME": str(scratch)}  # It unpacks itself into the first.
        environ = plain_environment() | scripted_environment(model_url) | homes
        command = [self._installation.executable(), "--profile", "headless", "runtend's trial"]
        return run_host(command, environ, scratch)


def scripted_environment(model_url: str) -> dict[str, str]:
    """Return the variables with which DSH talks to the scripted model, and to nothing else."""
    return {"DEEPSEEK_BASE_URL": model_url, "DEEPSEEK_API_KEY": "dummy", "DSH_TELEMETRY_DISABLED": "1"}
