"""One JSON object a line."""

import json
import logging
from datetime import UTC, datetime

REPEAT_AFTER_S = 60


class Repeats(logging.Filter):
    """Lets each warning or error through once a minute, so that an outage does not fill the disk as well."""

    def __init__(self) -> None:
        super().__init__()
        self._since = 0.0
        self._said: set[tuple[str, str]] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if abs(record.created - self._since) >= REPEAT_AFTER_S:
            self._since = record.created
            self._said = set()
        # Celery's own report of a failed task differs only by the task's id.
        if record.name == "celery.app.trace":
            words = str(record.msg)
        else:
            words = record.getMessage()
        line = words, repr(record.exc_info and record.exc_info[1])
        is_new = line not in self._said
        self._said.add(line)
        return is_new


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


def set_up_logging(*, for_a_person: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        logging.Formatter("%(asctime)s %(levelname)s: %(message)s") if for_a_person else JsonFormatter()
    )
    handler.addFilter(Repeats())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("runtend").setLevel(logging.INFO)
