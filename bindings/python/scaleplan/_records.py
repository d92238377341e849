"""Dataclasses to JSON and back. It checks nothing: the library does."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cache
from numbers import Integral, Real
from typing import Any, TypeVar

from ._errors import InvalidError

Record = TypeVar("Record")


def holds(child: type) -> dict[str, type]:
    """The metadata of a field whose value is one such record, or a list of them."""
    return {"child": child}


@cache
def _fields(record: Any) -> dict[str, dataclasses.Field[Any]]:
    """A record's fields by their keys in files, where "from_" is "from"."""
    return {each.name.rstrip("_"): each for each in dataclasses.fields(record) if each.init}


def build(record: type[Record], data: Mapping[str, Any]) -> Record:
    """Makes a record from JSON that the library wrote."""
    fields = _fields(record)  # type: ignore[arg-type]
    values = {}
    for key, value in data.items():
        child = fields[key].metadata.get("child")
        if child is not None and isinstance(value, list):
            value = [build(child, entry) for entry in value]
        elif child is not None:
            value = build(child, value)
        values[fields[key].name] = value
    return record(**values)


def _plain(value: Any) -> Any:
    record: Any = type(value)
    if dataclasses.is_dataclass(value):
        given = ((key, getattr(value, each.name)) for key, each in _fields(record).items())
        return {key: entry for key, entry in given if entry is not None}
    if isinstance(value, Integral):  # NumPy's scalars among them
        return int(value)
    if isinstance(value, (Real, Decimal)):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if isinstance(value, Iterable) and not isinstance(value, (bytes, os.PathLike)):
        return list(value)
    raise InvalidError(
        f"{value!r} is a {type(value).__name__}. Give numbers, text, lists, dicts or "
        "scaleplan's dataclasses."
    )


def to_json(value: Any) -> bytes:
    text = json.dumps(value, default=_plain, separators=(",", ":"), ensure_ascii=False)
    if "NaN" in text or "Infinity" in text:
        # JSON has neither. As text they reach the library, whose error names their field.
        text = json.dumps(json.loads(text, parse_constant=str), ensure_ascii=False)
    return text.encode(errors="surrogatepass")  # which the library refuses, as it should
