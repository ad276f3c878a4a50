"""An offered plan, or a question asked aside. The person can dismiss either, and the transcript will not say so.

The daemon tells when a plan's dialog has closed. Otherwise, any input at the terminal is taken for a dismissal.
Where there is neither sign, no need is claimed.
"""

from runtend.hosts.codex.prompts import CodexPrompt
from runtend.hosts.codex.questions import Questions
from runtend.link.sessions.raw_events import RawNeeds
from runtend.link.sessions.terminal import has_had_input
from runtend.protocol.events import SessionTerminal, Timestamp


class DismissablePrompt:
    def __init__(self, questions: Questions, terminal: SessionTerminal | None) -> None:
        self._questions = questions
        self._terminal = terminal
        self._prompt = CodexPrompt(RawNeeds(needs=None))
        self._asked_at: Timestamp = 0

    def standing(self, now: Timestamp, *, plan_is_closed: bool | None) -> CodexPrompt | None:
        """Return the prompt if the agent waits for it. `plan_is_closed` is None if no daemon says."""
        asked = self._asked()
        if asked != self._prompt.need.asked:
            self._prompt = CodexPrompt(RawNeeds(needs="answer", asked=asked))
            self._asked_at = now

        if self._is_awaited(plan_is_closed):
            return self._prompt
        return None

    def _asked(self) -> str:
        if self._questions.offered_plan:
            return f"Implement this plan? {self._questions.offered_plan}"
        return self._questions.aside

    def _is_awaited(self, plan_is_closed: bool | None) -> bool:
        if self._questions.offered_plan and plan_is_closed is not None:
            return not plan_is_closed
        if not self._terminal or has_had_input(self._terminal, since=self._asked_at):
            return False
        return bool(self._questions.offered_plan) or self._questions.aside_is_awaited
