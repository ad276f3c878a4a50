"""The protocol's requests, as FastAPI can take them.

The protocol's models build their validators on first use, so that a link starts quickly. FastAPI needs a body's
validator at once, so each has a subclass here that differs in nothing else.
"""

from runtend.protocol.events import Batch
from runtend.protocol.feedback import Feedback
from runtend.protocol.judging import HostAnswer
from runtend.protocol.lessons import Search, Sharing
from runtend.protocol.members import TokenRequest
from runtend.protocol.messages import Poll
from runtend.protocol.mutes import MuteRequest
from runtend.protocol.overrides import Preferences


class BatchBody(Batch, defer_build=False, title="Batch"):
    pass


class PollBody(Poll, defer_build=False, title="Poll"):
    pass


class AnswerBody(HostAnswer, defer_build=False, title="HostAnswer"):
    pass


class FeedbackBody(Feedback, defer_build=False, title="Feedback"):
    pass


class SearchBody(Search, defer_build=False, title="Search"):
    pass


class SharingBody(Sharing, defer_build=False, title="Sharing"):
    pass


class PreferencesBody(Preferences, defer_build=False, title="Preferences"):
    pass


class MuteBody(MuteRequest, defer_build=False, title="MuteRequest"):
    pass


class TokenBody(TokenRequest, defer_build=False, title="TokenRequest"):
    pass
