"""Any server with OpenAI's chat format. OPENAI_API_KEY is never sent unasked: the server may be anyone's."""

from typing import Any

from runtend.judges import chat


def _shape(schema: dict[str, Any]) -> dict[str, Any]:
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
    }


OPENAI = chat.provider(_shape, base_url="", model="default", key_variable=None)
