"""Regions, which `tally record` keeps."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

from tally._library import ESTOPPED, check, decode, encode, library

Function = TypeVar("Function", bound=Callable[..., Any])


def _warn_of_failed_end(result: int) -> None:
    # None is open in a forked child: the region is its parent's.
    if result != ESTOPPED:
        warnings.warn(decode(library().tally_last_error()), RuntimeWarning, stacklevel=3)


class Region:
    """A named part of one thread's work: the block of a `with`, or each call of a function."""

    __slots__ = ("_begin", "_end", "_name")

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
        if result:
            check(result)

    def __exit__(self, kind: object, value: object, traceback: object) -> None:
        if result := self._end(self._name):
            _warn_of_failed_end(result)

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

        name, begin, end = self._name, self._begin, self._end

        @functools.wraps(function)
        def within_region(*arguments: Any, **keywords: Any) -> Any:
            # Unlike `with self`, this leaves no gap in which a signal's exception skips the end.
            result = 0
            try:
                if result := begin(name):
                    check(result)
                return function(*arguments, **keywords)
            finally:
                if result == 0 and (result := end(name)):
                    _warn_of_failed_end(result)

        return cast(Function, within_region)


# A Region has no state of its own, so one serves every use of a name.
_region_named = functools.lru_cache(maxsize=4096)(Region)


@overload
def region(name: str, /) -> Region: ...
@overload
def region(function: Function, /) -> Function: ...
def region(subject: str | Function, /) -> Region | Function:
    """`with region("solve"):`, `@region("solve")`, or `@region` for the function's own name."""
    if isinstance(subject, str):
        return _region_named(subject)
    if not callable(subject):
        raise TypeError(f"a region is named by a str, not {type(subject).__name__}")
    return Region(getattr(subject, "__qualname__", repr(subject)))(subject)
