"""The errors that a user is shown."""


class RuntendError(Exception):
    """A problem that the user can act on. Commands show it as one line, never as a traceback."""


class UsageError(RuntendError):
    """The command was not run at all."""


class SettingsError(UsageError):
    pass


class UnreachableError(RuntendError):
    """The monitor gave no usable answer. Asking again later may work."""


class RefusedError(RuntendError):
    """The monitor understood the request and said no."""

    def __init__(self, message: str, status: int, bad_events: frozenset[int] = frozenset()) -> None:
        super().__init__(message)
        self.status = status
        self.bad_events = bad_events


class NotFoundError(RefusedError):
    """The monitor has nothing of that name for this user."""
