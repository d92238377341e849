"""Prices: the file that maps each node type's name to its price per hour, and types without one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from .. import FileError, InvalidError, NodeType, Problem, load
from .._library import FilePath
from ._cluster import Cluster
from ._settings import Settings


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
    return checked_prices(prices, f"{path}: ")


def checked_prices(prices: Mapping[str, Any], where: str = "") -> dict[str, float]:
    checked = {}
    for name, price in prices.items():
        try:
            checked.update(load(Problem([NodeType(name, {}, price)])).prices())
        except InvalidError:
            raise InvalidError(
                f"{where}{name}: {price!r} is not a price. Give a number, as in `{name}: 1.01`."
            ) from None
    return checked


class Unpriced(NamedTuple):
    """The types that lack a price, by what follows from that."""

    estimated: Sequence[str] = ()  # every price is estimated
    withheld: Sequence[str] = ()  # these are not launched
    running: Sequence[str] = ()  # these have workers, so the bill is unknown and nothing launches


def set_prices(
    cluster: Cluster, prices: Mapping[str, float | str] | None, settings: Settings
) -> Unpriced:
    """A group that someone adds must not stop the cluster from scaling, nor lift `max_price`."""
    prices, capped = prices or {}, settings.caps_price
    workers = {node["type"] for node in cluster.nodes if not node.get("head")} if capped else set()
    # Nodes of a type that was removed are still paid for.
    cluster.node_types += [
        {"name": name, "resources": {}, "available": 0}
        for name in sorted(workers - cluster.configs.keys())
    ]
    unpriced = [
        name
        for name, can_launch in ((each["name"], each.get("max")) for each in cluster.node_types)
        if (can_launch or name in workers) and name not in prices and not settings.give_price(name)
    ]
    if unpriced and not capped:  # a price and an estimate do not compare
        return Unpriced(estimated=unpriced if prices else ())
    for node_type in cluster.node_types:
        if node_type["name"] in prices or node_type["name"] in unpriced:
            node_type["price"] = prices.get(node_type["name"], 0)
    return Unpriced(withheld=unpriced, running=[name for name in unpriced if name in workers])
