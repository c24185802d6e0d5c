"""Listing events."""

from __future__ import annotations

from typing import Any, NamedTuple

from tally._library import KIND_ALL, KIND_GPU, EventVisitor, check, decode, encode, library


class Event(NamedTuple):
    name: str
    description: str
    is_machine_wide: bool


def events(pattern: str = "", *, source: str | None = None) -> list[Event]:
    """The events that are known here, and have `pattern` in their name or their description.

    Only counting one tells whether it is permitted. A GPU's are listed only for the `source`
    "cuda" or "nvml".
    """
    found: list[Event] = []

    def visit(pointer: Any, _context: object) -> int:
        listed = pointer.contents
        found.append(Event(decode(listed.name), decode(listed.description), listed.is_machine_wide))
        return 0

    if source is None:
        check(library().tally_event_list(KIND_ALL & ~KIND_GPU, EventVisitor(visit), None))
    else:
        check(library().tally_source_list(encode(source), None, EventVisitor(visit), None))
    wanted = pattern.lower()
    return [event for event in found if wanted in f"{event.name}\n{event.description}".lower()]
