"""One small call to DSH's model, from outside a session. Inside one, the plugin makes the same call itself."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from runtend.hosts.judging.process import run_apart
from runtend.link.sessions.host_judge import HostCallError, Written
from runtend.protocol.events import Seconds


@dataclass(frozen=True)
class DshModel:
    program: str
    environ: Mapping[str, str]

    def ask(self, system: str, text: str, timeout_s: Seconds) -> Written:
        """Start a DSH with no agent, and with a plugin that asks and prints the answer."""
        with tempfile.TemporaryDirectory(prefix="runtend-") as folder:
            patch = _write_plugin(Path(folder), system, text)
            command = [self.program, "--profile", "sdk", "--patch", str(patch)]
            printed = run_apart(command, None, timeout_s, self.environ, folder)

        for row in printed.json_rows():
            if "text" in row:
                return Written(row["text"], row["tokens"], row["model"])
            if "error" in row:
                raise HostCallError(f"dsh: {row['error'] or printed.last_errors}")
        raise HostCallError(f"dsh: {printed.last_errors}")


def _write_plugin(folder: Path, system: str, text: str) -> Path:
    """Write the plugin and its question, and return the patch file that loads them."""
    module = folder / "ask.mjs"
    module.write_bytes((files(__package__) / "plugin/ask.js").read_bytes())
    question = folder / "question.json"
    question.write_text(json.dumps({"system": system, "text": text}))

    row = {"id": "runtend-ask", "name": str(module), "config": {"question": str(question)}}
    patch = folder / "patch.yml"
    patch.write_text(json.dumps([{"insert": [row]}]))
    return patch
