"""Finds a tool or a skill in a catalogue of a few dozen."""

from pydantic.json_schema import SkipJsonSchema

from runtend.link.tools.tool import Arguments
from runtend.text.display import brief
from runtend.text.normalising.words import words

SHOWN = 8
MAX_SUMMARY_CHARS = 160
STEM_CHARS = 5  # Words that begin alike, such as "search" and "searching", count as one.
EXACT_NAME_SCORE = 100
WORD_IN_NAME_SCORE = 5


class SearchArguments(Arguments):
    # The plugin adds this to the model's arguments: each tool's or skill's description, by its name.
    catalogue: SkipJsonSchema[dict[str, str]] = {}


def search(query: str, catalogue: dict[str, str]) -> str:
    """Return a line for each of the best matches, or all the names if nothing matches."""
    scores = {name: _score(query, name, description) for name, description in catalogue.items()}
    matches = [name for name in catalogue if scores[name] > 0]
    if not matches:
        return f"All of them: {', '.join(catalogue) or 'there are none'}"

    matches.sort(key=lambda name: scores[name], reverse=True)
    lines = []
    for name in matches[:SHOWN]:
        first_sentence = catalogue[name].partition(". ")[0]
        lines.append(f"{name}: {brief(first_sentence, MAX_SUMMARY_CHARS)}")
    return "\n".join(lines)


def _score(query: str, name: str, description: str) -> int:
    wanted = _stems(query)
    score = WORD_IN_NAME_SCORE * len(wanted & _stems(name)) + len(wanted & _stems(description))
    if name == query.strip():
        score += EXACT_NAME_SCORE
    return score


def _stems(text: str) -> set[str]:
    return {word[:STEM_CHARS] for word in words(text)}
