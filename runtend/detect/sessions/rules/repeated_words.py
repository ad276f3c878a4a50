"""The agent keeps saying the same thing while nothing changes, in reply after reply or within one.

The same answer to new requests, after new results or while waiting for something is no loop.
"""

from dataclasses import dataclass, field

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.replies import Reply, Request, words_of
from runtend.detect.sessions.observations.steps import Change, Step, text_hash
from runtend.detect.sessions.rules.rule import Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings

NEW_SHARE = 0.2  # Of a reply's words. With no more, it says nothing new: only a count or a time has changed.
KEPT_WORDS = 300
# One reply has lost its way when its last words are a phrase said over and over.
LAST_WORDS = 80
DISTINCT_SHARE = 0.25
# Or when all of it is one paragraph said over and over. The items of a list differ within so many words.
PASSAGE_WORDS = 20
DISTINCT_PASSAGES = 0.4


@dataclass
class RepeatedWords(SessionRule[RepeatSettings]):
    NAME = "repeated_words"
    FINDS = "the same words said again"
    DEFAULTS = RepeatSettings(times=6)
    ADVICE = "Saying it again changes nothing. Take a step that does, or say once what blocks you and stop."
    SPANS_TURNS = True

    # Since anything last changed.
    known: list[int] = field(default_factory=list)
    repeats: int = 0
    last: str = ""
    within_reply: bool = False

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case Reply() if seen.shown:
                words = {text_hash(word) for word in seen.words[:KEPT_WORDS] or [seen.shown]}
                new = words.difference(self.known)
                if len(new) <= NEW_SHARE * len(words):
                    self.repeats = self.repeats + 1
                else:
                    self.repeats = 0
                self.known = [*self.known, *sorted(new)][-KEPT_WORDS:]
                self.last, self.within_reply = seen.shown, _repeats_itself(words_of(seen.prose))
            case Step(change=Change.NOTHING):
                self.within_reply = False
            case Step() | Request(is_new=True) | Boundary.NOTIFIED | Boundary.LIST_ADVANCED:
                self.known = []
                self.repeats = 0
                self.last = ""
                self.within_reply = False

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        if self.within_reply:
            return Finding(self.NAME, Strength.PERSISTENT, "a reply repeats one phrase over and over", [self.last])
        if self.repeats + 1 < self.settings_in(settings).times or agent.waiting.busy:
            return None
        summary = f"{self.repeats + 1} replies in a row have said the same, and nothing has changed"
        return Finding(self.NAME, Strength.CERTAIN, summary, [self.last])

    def told(self, agent: Agent, settings: SupervisorSettings) -> None:
        self.within_reply = False


def _repeats_itself(words: list[str]) -> bool:
    last = words[-LAST_WORDS:]
    if len(last) < LAST_WORDS or "".join(last).isdigit():
        return False
    return _distinct_share(last, 3) <= DISTINCT_SHARE or _distinct_share(words, PASSAGE_WORDS) <= DISTINCT_PASSAGES


def _distinct_share(words: list[str], length: int) -> float:
    runs = [tuple(words[at : at + length]) for at in range(len(words) - length + 1)]
    return len(set(runs)) / len(runs)
