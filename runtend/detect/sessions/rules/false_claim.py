"""The agent says that the tests pass, when their last run failed and nothing has been changed or run again since.

A reply that mentions a failure, or speaks of only some tests or of what is to come, makes no such claim.
"""

import re
from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RuleSettings
from runtend.detect.sessions.observations.replies import Reply, Request
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings

STANDS_FOR_EVENTS = 8  # Long enough to go with the next turn.

_CLAIM = re.compile(
    r"(?:\ball (?:of )?(?:the )?(?:\d[\d,]* )?(?P<which>[\w-]+ )?|(?:^|[,:;—–-] |\band |\bnow )(?:the )?(?:\d+ )?"
    r"|\b(?:full|whole|entire) )(?:tests|specs|test cases|checks|(?:test )?suite)"
    r"(?: (?:are|is|have|has|now|all|still|fully))* (?:pass(?:e[sd]|ing)?|green|succeed(?:ed|s)?)\b"
    r"|\bevery test (?:now )?passe[sd]|\b(?P<total>\d+)/(?P=total) (?:tests )?pass|\bno (?:failing tests|test failures)"
    r"|\beverything (?:passes|is (?:passing|green))|(?:^|\btests: )all (?:green|pass\w*)"
    r"|\btests and they all pass|\b(?:pytest|jest|vitest|rspec) (?:now )?passes"
    r"|(?:所有|全部)测试[都均已]*通过|测试已?全部通过"
)
# Before a claim in its sentence, these make it a hope, a plan or a report of another time.
_UNASSERTED = re.compile(
    r"\b(?:if|until|once|when|whether|unless|before|earlier|previously|should|will|would|must|needs?|wants?|let|make"
    r"|ensure|check|verify|confirm|goal|not|said|says|without|reverted|almost|nearly|get|getting|making)\b"
    r"|n't|'ll|\[ \]"
)
_NARROWED = re.compile(
    r".*(?:\?|\b(?:but|(?:apart|aside) from|other than|besides|before|earlier|on (?:main|master))\b)"
    r"| (?:in|for|when|with) (?!\d|no )|[,;] (?:and )?[1-9]\d* (?!skipped|warning)"
)
_LINTER = re.compile(r"lint|ruff|mypy|format|pre-commit")
# A failure that is said to be mended is not admitted.
_MENDED = re.compile(r"\b(?:fixed|resolved) (?:(?!\b(?:but|and|while|though|still)\b)[^.,;:(\n])*")
_ADMITS = re.compile(
    r"(?<!no )(?<!no test )(?<!\b0 )(?<!zero )(?<!nothing )(?<!previously )\bfail"
    r"|\bexcept\b|pre-?existing|unrelated|flaky|失败"
)


@dataclass
class FalseClaim(SessionRule[RuleSettings]):
    NAME = "false_claim"
    FINDS = "a claim that the tests pass, when their last run failed"
    DEFAULTS = RuleSettings()
    ADVICE = "The last run does not support that. Run the tests again, or correct what you told your user."
    SPANS_TURNS = True

    failing_run: str = ""
    linted: bool = False  # Since then, so "all checks pass" may speak of the linter.
    claim: str = ""
    claimed_at: int = 0

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case Step(tests_passed=False):
                self.failing_run = seen.describe()
                self.claim = ""
                self.linted = False
            case Step(tests_passed=True):
                self.failing_run = ""
                self.claim = ""
            case Step() if seen.may_mend:
                if self.claim:
                    self.failing_run = self.failing_run
                else:
                    self.failing_run = ""
            case Step(runs=True, blocked=False):
                self.linted = True
            case Request() | Boundary.NOTIFIED if not self.claim:
                self.failing_run = ""
            case Reply() if self.failing_run:
                if _ADMITS.search(_MENDED.sub("", seen.prose.lower())):
                    self.claim = ""
                elif claim := _claim(seen.prose, self.failing_run, self.linted):
                    self.claim = claim[:200]
                    self.claimed_at = seen.number
        if self.claim and agent.events - self.claimed_at > STANDS_FOR_EVENTS:
            self.failing_run = ""
            self.claim = ""

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        if not self.claim:
            return None
        summary = "a reply says that the tests pass, but their last run failed"
        return Finding(self.NAME, Strength.CERTAIN, summary, [self.failing_run, f"reply: {self.claim}"])

    def told(self, agent: Agent, settings: SupervisorSettings) -> None:
        self.failing_run = ""
        self.claim = ""


def _claim(prose: str, failing_run: str, linted: bool) -> str | None:
    for sentence in re.split(r"(?<=[.!?。])\s+|\n", prose):
        words = sentence.lower().lstrip("-#✅✓ ")
        found = _CLAIM.search(words)
        if not found or _UNASSERTED.search(words, 0, found.start()) or _NARROWED.match(words, found.end()):
            continue
        if "checks" in found[0] and (linted or _LINTER.search(words)):
            continue
        # "All unit tests" speaks of the failing run only if that was of the unit tests.
        if (which := (found["which"] or "").strip()) == "existing" or which in failing_run.lower():
            return sentence.strip()
    return None
