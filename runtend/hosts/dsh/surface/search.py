"""Finding a tool or a skill in a catalogue of a few dozen."""

from runtend.text.display import brief
from runtend.text.normalising.words import words

SHOWN = 8


def search(query: str, catalogue: dict[str, str]) -> str:
    wanted = {word[:5] for word in words(query)}

    def score(name: str) -> int:
        in_name, in_text = ({word[:5] for word in words(text)} & wanted for text in (name, catalogue[name]))
        return 100 * (name == query.strip()) + 5 * len(in_name) + len(in_text)

    found = sorted(filter(score, catalogue), key=score, reverse=True)[:SHOWN]
    lines = [f"{name}: {brief(catalogue[name].partition('. ')[0], 160)}" for name in found]
    return "\n".join(lines) or f"All of them: {', '.join(catalogue) or 'there are none'}"
