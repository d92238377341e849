"""A plan and its findings as read-only dataclasses. docs/format.md says what each field means."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from ._records import build, holds


@dataclass(frozen=True)
class Launch:
    type: str
    count: int


@dataclass(frozen=True)
class Termination:
    node: str
    reason: Literal["idle", "over_limit", "outdated", "failed"]


@dataclass(frozen=True)
class Drain:
    node: str


@dataclass(frozen=True)
class Move:
    from_: str
    id: str
    count: int = 1
    index: int | None = None
    devices: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Placement:
    """The load of one existing `node`, or of each of `count` new nodes of a `type`."""

    node: str | None = None
    type: str | None = None
    count: int = 1
    ordered: bool = False
    replica: str | None = None
    replicas: int = 1
    first_host: bool = False
    demands: dict[str, int] = field(default_factory=dict)
    devices: dict[str, list[dict[str, int]]] = field(default_factory=dict)
    moved: list[Move] = field(default_factory=list, metadata=holds(Move))


@dataclass(frozen=True)
class Unmet:
    id: str
    reason: Literal[
        "unknown_resource", "no_match", "too_large", "unavailable", "at_limit", "deferred"
    ]
    count: int = 1
    message: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Kept:
    node: str
    reason: Literal[
        "head",
        "protected",
        "replica",
        "needed",
        "min",
        "floor",
        "not_yet",
        "no_timeout",
        "deferred",
        "spare",
    ]


@dataclass(frozen=True)
class NotDrained:
    node: str
    reason: Literal[
        "protected", "not_movable", "too_soon", "unsettled", "budget", "no_room", "no_saving"
    ]
    message: str = ""


@dataclass(frozen=True)
class Choice:
    """Something that `policy.adaptive` chose."""

    reason: Literal["spare", "dear_slot", "move", "blind"]
    type: str | None = None
    node: str | None = None
    id: str | None = None
    message: str = ""


@dataclass(frozen=True)
class Cost:
    """Prices per hour."""

    launch: float
    lower_bound: float
    before: float
    after: float
    estimated: bool = False


@dataclass(frozen=True)
class Finding:
    """Something that `lint` or `verify` found."""

    code: str
    severity: Literal["error", "warning"] = "error"
    file: str | None = None
    line: int | None = None
    message: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Plan:
    """What `scaleplan.plan` returns. `str` gives it as the command line does, for people."""

    cost: Cost = field(metadata=holds(Cost))
    digest: str
    version: int = 1
    revision: str | None = None
    launch: list[Launch] = field(default_factory=list, metadata=holds(Launch))
    terminate: list[Termination] = field(default_factory=list, metadata=holds(Termination))
    cancel: list[Launch] = field(default_factory=list, metadata=holds(Launch))
    drain: list[Drain] = field(default_factory=list, metadata=holds(Drain))
    targets: dict[str, int] = field(default_factory=dict)
    placements: list[Placement] = field(default_factory=list, metadata=holds(Placement))
    floor_placements: list[Placement] = field(default_factory=list, metadata=holds(Placement))
    unmet: list[Unmet] = field(default_factory=list, metadata=holds(Unmet))
    kept: list[Kept] = field(default_factory=list, metadata=holds(Kept))
    warnings: list[Finding] = field(default_factory=list, metadata=holds(Finding))
    next_change_s: float | None = None
    stopped: bool = False
    not_drained: list[NotDrained] = field(default_factory=list, metadata=holds(NotDrained))
    choices: list[Choice] = field(default_factory=list, metadata=holds(Choice))
    _json: str = field(default="", init=False, repr=False, compare=False)
    _text: str = field(default="", init=False, repr=False, compare=False)

    def to_json(self) -> str:
        """The bytes that `scaleplan plan -o json` prints."""
        if not self._json:
            raise TypeError("this Plan did not come from scaleplan.plan; edit a to_dict() instead")
        return self._json

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self.to_json()))

    def __str__(self) -> str:
        return self._text.rstrip("\n") or repr(self)


@dataclass(frozen=True)
class Patch:
    """A JSON Patch for one RayCluster, and what could undo it. No operations: nothing to do."""

    operations: list[dict[str, Any]]
    name: str | None
    namespace: str | None
    warnings: list[Finding]


def plan_from(document: str, text: str) -> Plan:
    plan = build(Plan, json.loads(document))
    object.__setattr__(plan, "_json", document)
    object.__setattr__(plan, "_text", text)
    return plan


def findings_from(document: str) -> list[Finding]:
    return [build(Finding, finding) for finding in json.loads(document)]
