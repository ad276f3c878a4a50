"""Which lessons may be told to an agent, and in what words."""

from runtend.protocol.lessons import Lesson
from runtend.protocol.messages import MAX_CHARS, Message
from runtend.text.display import UNTRUSTED, quote
from runtend.text.output.running import says_it_goes_on

TOLD_STEPS = 3


def is_proven(lesson: Lesson) -> bool:
    """Return whether its check ran to the end. Stored formats 1 and 2 took a move to the background for a success."""
    return not says_it_goes_on(lesson.evidence)


def describe_lessons(lessons: list[Lesson]) -> str:
    if not lessons:
        return "No lesson matches."
    blocks = []
    for lesson in lessons:
        heading = f"{lesson.kind} {lesson.id}, from {lesson.origin}. {UNTRUSTED}"
        blocks.append("\n".join([heading, *quote(lesson.lines, 300)]))
    return "\n\n".join(blocks)


def with_lesson(message: Message, lesson: Lesson) -> Message:
    """Return the message with the lesson before its last line. Its own oldest quotations make room."""
    done = lesson.steps[-TOLD_STEPS:]
    if lesson.summary:
        done = [lesson.summary, *done]
    told = [f"This error was fixed before by these steps, in {lesson.origin}. {UNTRUSTED}", *quote(done, 150)]

    *body, footer = message.text.split("\n")
    quotations = [line for line in body if line.startswith("  |")]
    while quotations and len("\n".join([*body, *told, footer])) > MAX_CHARS:
        body.remove(quotations.pop(0))
    return message.model_copy(update={"text": "\n".join([*body, *told, footer])})
