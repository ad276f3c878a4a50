"""The patterns that `signatures.toml` takes from the modules beside this one, by writing `{{name}}`."""

import re

from runtend.text.output import errors, prompts, verdicts

_SHARED = {
    "errors.BAD_PATH": errors.BAD_PATH,
    "errors.CANNOT": errors.CANNOT,
    "errors.ERROR_LEVEL": errors.ERROR_LEVEL,
    "errors.FAILED_TO": errors.FAILED_TO,
    "prompts.PROMPT": prompts.PROMPT,
    "verdicts.ONE_TEST_PASSED": verdicts.ONE_TEST_PASSED,
    "verdicts.RUN_FAILED": verdicts.RUN_FAILED,
    "verdicts.RUN_PASSED": verdicts.RUN_PASSED,
}
_REFERENCE = re.compile(r"\{\{([\w.]+)\}\}")


def expanded(pattern: str) -> str:
    return _REFERENCE.sub(lambda reference: f"(?:{_SHARED[reference[1]]})", pattern)
