"""The person behind a real host: what `status` shows them, and what reaches their webhook."""

from tests.support.waiting import eventually

NEEDS_YOU_S = 8  # Long enough for a test on a busy machine to answer a prompt in time.


class Person:
    """Make one before the host starts. Give each prompt words of its own, by which its letter is known."""

    def __init__(self, machine, webhook, settings=""):
        self._machine = machine
        self._webhook = webhook
        alerts = f"needs_you_s = {NEEDS_YOU_S}\ndestinations.desk = '{webhook.url()}'\ndefault = ['desk']"
        machine.configure(f"{settings}\n[escalation]\n{alerts}")

    def row(self, session):
        """Return the session as `status --json` lists it, without the cost of a process. It is empty until then."""
        rows = self._machine.get("/v1/status").get("sessions", [])
        return next((row for row in rows if row["id"] == session), {})

    def sees(self, session, needs, words=""):
        """Wait until the session needs that, with these words in what is asked, and return its row."""
        return self._row_when(session, lambda row: row["needs"] == needs and words in row["asked"])

    def sees_no_need(self, session):
        return self._row_when(session, lambda row: row["needs"] is None)

    def sees_state(self, session, state):
        return self._row_when(session, lambda row: row["state"] == state)

    def letters(self, words=""):
        return [letter for letter in self._webhook.letters if words in letter]

    def is_told(self, words):
        """Wait for the one letter with these words. Any that was due before it has come by then too."""
        (letter,) = eventually(lambda: self.letters(words))
        return letter

    def _row_when(self, session, condition):
        def row_if_met():
            row = self.row(session)
            return row and condition(row) and row

        try:
            return eventually(row_if_met)
        except AssertionError:
            raise AssertionError(f"the session stayed as {self.row(session)}") from None
