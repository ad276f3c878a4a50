"""Any server with OpenAI's chat format. OPENAI_API_KEY is never sent unasked: the server may be anyone's."""

from typing import Any

from runtend.core.judging import INTERVALS_S, Question
from runtend.judges import chat
from runtend.judges.provider import Provider


def _request(model: str, question: Question, evidence: str) -> dict[str, Any]:
    properties = {
        "reason": {"type": "string", "maxLength": 300},  # First, so that a small model looks before it picks.
        "action": {"type": "string", "enum": list(question.actions)},
        "next_check_s": {"type": "integer", "enum": list(INTERVALS_S)},
    }
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    shape = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
    return chat.request(model, question, evidence) | {"response_format": shape}


OPENAI = Provider("/chat/completions", _request, chat.answer, model="default")
