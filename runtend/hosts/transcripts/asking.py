"""The words of what an agent asks its person, in the forms that the hosts share."""


def questions_as_text(questions: object, field: str = "question") -> str:
    """Return several questions as one text. They are the model's own, and so may have any form."""
    if not isinstance(questions, list):
        return ""
    return " ".join(str(question.get(field, "")) for question in questions if isinstance(question, dict)).strip()


def title_of_plan(plan: object) -> str:
    first_line, _, _ = str(plan or "").strip().partition("\n")
    return first_line.lstrip("# ")
