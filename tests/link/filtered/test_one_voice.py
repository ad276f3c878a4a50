"""A watch and the link do not both tell of one failure, and nothing else is held back."""

from runtend.link.filtered.one_voice import OneVoice
from runtend.protocol.messages import Message


def reminder(cause, **fields):
    return Message(
        id="w.1", kind="reminder", session="s", watch="w", cause=cause, summary="", evidence=[], text="", **fields
    )


def test_the_link_speaks_only_for_the_watchs_failure():
    voice = OneVoice(lambda _: ["w"])
    assert voice.lets_link_speak("pytest | tail", began_at=0)
    assert not voice.lets_watch_speak(reminder("fatal_error"))
    assert not voice.lets_watch_speak(reminder("job_failed"))
    assert voice.lets_watch_speak(reminder("fatal_error", awaited=True))
    assert voice.lets_watch_speak(reminder("nan_loss"))


def test_only_a_reminder_of_a_failure_speaks_for_the_link():
    voice = OneVoice(lambda _: ["w"])
    assert voice.lets_watch_speak(reminder("silence"))
    assert voice.lets_link_speak("pytest | tail", began_at=0)

    voice = OneVoice(lambda _: ["w"])
    assert voice.lets_watch_speak(reminder("fatal_error"))
    assert not voice.lets_link_speak("pytest | tail", began_at=0)
