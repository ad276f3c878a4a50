"""Where each of the monitor's processes logs, and in what form."""

import json
import logging
from datetime import UTC, datetime

from runtend.system.logs import Repeats, start_monitor_log


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        row = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            row["exception"] = self.formatException(record.exc_info)
        return json.dumps(row, ensure_ascii=False)


def log_as_json() -> None:
    """Write one JSON object a line to standard error, for whatever collects a team's logs."""
    _log_to_standard_error(JsonFormatter())


def log_for_the_local_monitor(*, background: bool) -> None:
    """Write to the rotated log in the home, and also to the terminal if there is one."""
    if not background:
        _log_to_standard_error(logging.Formatter("%(asctime)s %(levelname)s: %(message)s"))
    start_monitor_log()


def _log_to_standard_error(formatter: logging.Formatter) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    handler.addFilter(Repeats())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("runtend").setLevel(logging.INFO)
