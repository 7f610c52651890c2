"""Notes where a handler looks in its event and finds nothing, so that a sample can be fitted."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

ITEMS = "*"

missed: list[list[str]] = []
# The event's strings, which the handler may parse, and where each is.
texts: dict[str, list[str]] = {}


class Traced(dict):  # type: ignore[type-arg]
    path: list[str]

    def note(self, key: object) -> None:
        missed.append([*self.path, key if isinstance(key, str) else ITEMS])

    def __missing__(self, key: object) -> Any:
        self.note(key)
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        is_there = super().__contains__(key)
        if not is_there:
            self.note(key)
        return is_there

    def __iter__(self) -> Iterator[str]:
        self.note(ITEMS)
        return super().__iter__()

    def get(self, key: str, default: Any = None) -> Any:
        if default is None and key not in self:
            return None
        return super().get(key, default)


def trace(value: Any, path: list[str]) -> Any:
    if isinstance(value, dict):
        traced = Traced({key: trace(it, [*path, key]) for key, it in value.items()})
        traced.path = path
        return traced
    if isinstance(value, list):
        return [trace(it, [*path, str(at)]) for at, it in enumerate(value)]
    if isinstance(value, str):
        texts[value] = path
    return value


def trace_parsing() -> None:
    loads = json.loads

    def traced(text: Any, **options: Any) -> Any:
        value = loads(text, **options)
        is_events = isinstance(text, str) and text in texts
        return trace(value, texts[text]) if is_events else value

    json.loads = traced  # type: ignore[assignment]
