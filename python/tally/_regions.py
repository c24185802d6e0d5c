"""Regions, which `tally record` keeps."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

from tally._library import check, encode, library

Function = TypeVar("Function", bound=Callable[..., Any])


class Region:
    """A named stretch of one thread's work: the block of a `with`, or each call of a function."""

    def __init__(self, name: str) -> None:
        self._name = encode(name)

    def __enter__(self) -> None:
        check(library().tally_region_begin(self._name))

    def __exit__(self, *exception: object) -> None:
        result = library().tally_region_end(self._name)
        # A failure of ours must not hide the block's own.
        check(0 if exception[0] else result)

    def __call__(self, function: Function) -> Function:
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
            with self:
                return function(*arguments, **keywords)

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
