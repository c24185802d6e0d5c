"""Regions, which `tally record` keeps."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

from tally._library import ESTOPPED, check, decode, encode, library

Function = TypeVar("Function", bound=Callable[..., Any])


def _warn_unless_ended(result: int) -> None:
    # None is open in a forked child: the region is its parent's.
    if result not in (0, ESTOPPED):
        warnings.warn(decode(library().tally_last_error()), RuntimeWarning, stacklevel=3)


class Region:
    """A named stretch of one thread's work: the block of a `with`, or each call of a function."""

    def __init__(self, name: str) -> None:
        self._name = encode(name)
        self._begin = library().tally_region_begin
        self._end = library().tally_region_end

    def __enter__(self) -> None:
        try:
            result = self._begin(self._name)
        except BaseException:  # from a signal's handler, which runs once the call has returned
            self._end(self._name)
            raise
        check(result)

    def __exit__(self, *exception: object) -> None:
        _warn_unless_ended(self._end(self._name))

    def __call__(self, function: Function) -> Function:
        if isinstance(function, (type, staticmethod, classmethod)):
            raise TypeError("tally.region takes a function, and goes below other decorators")
        suspends = (
            inspect.isgeneratorfunction(function)
            or inspect.iscoroutinefunction(function)
            or inspect.isasyncgenfunction(function)
        )
        if suspends:
            raise TypeError(
                f"{function.__qualname__} does its work after its call has returned; "
                "put `with tally.region(NAME):` around a part that does not yield or await"
            )

        @functools.wraps(function)
        def within_region(*arguments: Any, **keywords: Any) -> Any:
            # Unlike `with self`, this leaves no gap in which a signal's exception skips the end.
            result = 0
            try:
                result = self._begin(self._name)
                check(result)
                return function(*arguments, **keywords)
            finally:
                if result == 0:
                    _warn_unless_ended(self._end(self._name))

        return cast(Function, within_region)


@overload
def region(name: str, /) -> Region: ...
@overload
def region(function: Function, /) -> Function: ...
def region(subject: str | Function, /) -> Region | Function:
    """`with region("solve"):`, `@region("solve")`, or `@region` for the function's own name."""
    if isinstance(subject, str):
        return Region(subject)
    if not callable(subject):
        raise TypeError(f"a region is named by a str, not {type(subject).__name__}")
    return Region(getattr(subject, "__qualname__", repr(subject)))(subject)
