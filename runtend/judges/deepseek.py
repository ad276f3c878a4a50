from typing import Any

from runtend.core.judging import Question
from runtend.judges import chat
from runtend.judges.provider import Provider


def _request(model: str, question: Question, evidence: str) -> dict[str, Any]:
    # Thinking is on by default, and would not fit in the deadline.
    extras = {"thinking": {"type": "disabled"}, "response_format": {"type": "json_object"}}
    return chat.request(model, question, evidence) | extras


DEEPSEEK = Provider(
    "/chat/completions", _request, chat.answer, "https://api.deepseek.com", "deepseek-flash", "DEEPSEEK_API_KEY"
)
