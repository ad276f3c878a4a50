import pytest

from runtend.hosts.sidecar.inbox import STEPS_TO_SHOW, TAKING_S, Inbox

TEXT = "[runtend] reminder w-1.1: the disk is full"


def context(inbox, now):
    texts = inbox.waiting(now)
    inbox.went_as_context(texts)
    return "".join(texts.values())


@pytest.fixture
def receipts():
    return []


@pytest.fixture
def inbox(receipts):
    inbox = Inbox(lambda _, receipt: receipts.append(receipt))
    inbox.add("w-1.1", TEXT, wakes=True)
    return inbox


def test_an_offer_that_the_host_ignores_stays_queued_until_a_hook_carries_it(inbox, receipts):
    inbox.offered("w-1.1", now=0)
    assert (context(inbox, now=1), receipts) == ("", [])
    assert (context(inbox, now=TAKING_S), receipts) == (TEXT, ["delivered"])
    assert context(inbox, now=100) == ""


def test_a_message_that_the_host_took_but_never_shows_goes_with_a_hook(inbox, receipts):
    inbox.note(TEXT, "delivered")
    for _ in range(STEPS_TO_SHOW):
        assert context(inbox, now=100) == ""
        inbox.model_stepped()
    assert context(inbox, now=100) == TEXT
    assert "seen" not in receipts


def test_what_the_model_saw_before_a_resume_is_not_shown_again(inbox, receipts):
    inbox.note(TEXT, "seen")
    inbox.add("w-1.1", TEXT, wakes=True)
    assert not inbox.to_wake_with()
    assert (context(inbox, now=0), receipts) == ("", ["seen", "seen"])


def test_a_withdrawn_message_is_not_shown(inbox):
    inbox.withdraw("w-1.1")
    assert context(inbox, now=0) == ""
