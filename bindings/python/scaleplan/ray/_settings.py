"""The `set` option: changes to each round's problem, among them the user's limits."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .. import InvalidError, load
from .._records import to_json

# The least that an entry of each list must have, besides its name.
STAND_INS: dict[str, dict[str, Any]] = {
    "node_types": {"resources": {}, "price": 1},
    "nodes": {"type": "some node_types", "resources": {}},
    "demands": {},
    "gangs": {"bundles": [{}]},
    "floors": {},
}
# A path into one entry, as in node_types.spot.max or node_types[spot].max. Names may hold dots.
NAMED = re.compile(rf"({'|'.join(STAND_INS)})[.\[](?!\*[.\]])([^=]*)")


class Settings:
    """Refuses at once whatever would be wrong in any cluster."""

    def __init__(self, settings: Iterable[str] | Mapping[str, Any] = ()) -> None:
        if isinstance(settings, Mapping):
            settings = [f"{path}={to_json(value).decode()}" for path, value in settings.items()]
        self._all = [settings] if isinstance(settings, str) else list(settings)
        self._once_applied: set[str] = set()
        # Quotas name types in their values, so only the real cluster can check them.
        quotas = [setting for setting in self._all if setting.startswith("quotas")]
        others = [setting for setting in self._all if setting not in quotas]
        for setting in others:
            _check(setting)
        general = [setting for setting in others if not NAMED.match(setting)]
        self.policy: dict[str, Any] = load(_stand_in({}), set=general).to_dict().get("policy", {})
        self.caps_price = "max_price" in self.policy or any("max_price" in each for each in quotas)

    def __bool__(self) -> bool:
        return bool(self._all)

    def give_price(self, name: str | None = None) -> bool:
        """Whether one of them prices that type, or without a name, any type."""
        which = ".*" if name is None else rf"(\*|{re.escape(name)})"
        price = re.compile(rf"node_types[.\[]{which}\]?\.price *=(?! *null *$)")
        return any(map(price.match, self._all))

    def applying_to(self, document: Mapping[str, Any]) -> list[str]:
        """Leaves out those for a node or work that is absent, or for a type that has been removed.
        One for a type that never existed stays, to be refused: it may be a misspelt limit."""
        applying = []
        for setting in self._all:
            named = NAMED.match(setting)
            if named is None or _names_one_of(named[2], document[named[1]]):
                self._once_applied.add(setting)
            elif named[1] != "node_types" or setting in self._once_applied:
                continue
            applying.append(setting)
        return applying


def _names_one_of(path: str, entries: list[dict[str, Any]]) -> bool:
    names = {entry.get("name") or entry["id"] for entry in entries}
    return any(
        name in names or (name.isdecimal() and int(name) < len(entries))
        for name in _possible_names(path)
    )


def _possible_names(path: str) -> list[str]:
    return [path[: end.start()] for end in re.finditer(r"(?<=.)(\]|(?<!\])\.)", path)]


def _stand_in(names: Mapping[str, str]) -> dict[str, Any]:
    """A problem with one entry in each list."""
    return {
        key: [{"name" if key == "node_types" else "id": names.get(key, f"some {key}"), **fields}]
        for key, fields in STAND_INS.items()
    }


def _check(setting: str) -> None:
    named = NAMED.match(setting)
    readings = [{named[1]: name} for name in _possible_names(named[2])] if named else []
    errors = []
    for names in readings or [{}]:
        try:
            load(_stand_in(names), set=[setting])
            return
        except InvalidError as error:
            errors.append(error)
    raise errors[-1]
