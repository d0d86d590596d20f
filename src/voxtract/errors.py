"""The errors that a user can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class VoxtractError(ValueError):
    """Its message is written for the user."""


class InputError(VoxtractError):
    """One recording cannot be used. A batch goes on without it."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class RefusalError(VoxtractError):
    """What was asked cannot be done with the recording at hand. The engine makes it an `InputError` of that name."""


class UsageError(VoxtractError):
    """The call itself is wrong, so nothing is done."""


class OutputError(VoxtractError):
    """A result could not be written."""


class VoxtractWarning(UserWarning):
    """Something that the user should know of a result."""


@contextmanager
def as_usage_error() -> Iterator[None]:
    """Put this around the reading of a file that serves the whole run, whose fault is no one recording's."""
    try:
        yield
    except InputError as error:
        raise UsageError(str(error)) from error
