"""The price file: YAML or JSON that maps each node type's name to its price per hour."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml

from .. import FileError, InvalidError, NodeType, Problem, load
from .._library import FilePath


class _Loader(yaml.CBaseLoader):
    """Keeps every scalar as text, since a group may be called `no` or `010`."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = set()
        for key, _ in node.value:
            if (name := str(key.value)) in names:
                raise yaml.YAMLError(f"{name} is listed twice. Keep one price.")
            names.add(name)
        return super().construct_mapping(node, deep)


def read_prices(path: FilePath) -> dict[str, float]:
    """Reads a price file, with a line such as `a10g: 1.01` for each node type."""
    try:
        prices = yaml.load(Path(path).read_bytes(), _Loader)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InvalidError(f"{path}: {error}") from None
    if not isinstance(prices, dict) or not prices:
        raise InvalidError(
            f"{path}: no prices. Give a line for each node type, as in `a10g: 1.01`."
        )
    checked = {}
    for name, price in prices.items():
        try:
            checked.update(load(Problem([NodeType(name, {}, price)])).prices())
        except InvalidError:
            raise InvalidError(
                f"{path}: {name}: {price!r} is not a price. Give a number, as in `{name}: 1.01`."
            ) from None
    return checked
