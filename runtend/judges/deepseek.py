from typing import Any

from runtend.judges import chat


def _shape(_: dict[str, Any]) -> dict[str, Any]:
    # Thinking is on by default, and would not fit in the deadline.
    return {"thinking": {"type": "disabled"}, "response_format": {"type": "json_object"}}


DEEPSEEK = chat.provider(_shape, "https://api.deepseek.com", "deepseek-flash", "DEEPSEEK_API_KEY")
