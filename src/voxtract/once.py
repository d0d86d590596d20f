"""A property that is worked out once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class once(Generic[Value]):
    """As `functools.cached_property`, which before Python 3.12 makes all threads wait on one lock."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute

    def __get__(self, owner: Any, _: type) -> Value:
        value = owner.__dict__[self.compute.__name__] = self.compute(owner)
        return value
