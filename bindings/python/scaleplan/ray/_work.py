"""Ray's resource requests as a problem's `demands`, `gangs` and `floors`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ray._raylet import IMPLICIT_RESOURCE_PREFIX
from ray.core.generated.common_pb2 import LabelSelectorOperator

from .._plan import Unmet
from ._cluster import Cluster, Json, unique

# Marks the nodes that exist, where work may go by any of its selectors.
EXISTS_LABEL = "scaleplan/exists"
TESTS = {
    LabelSelectorOperator.LABEL_OPERATOR_IN: "in",
    LabelSelectorOperator.LABEL_OPERATOR_NOT_IN: "not",
}

Condition = tuple[str, int, tuple[str, ...]]


class Shape(NamedTuple):
    """What a request asks for, in a form that is equal for equal requests."""

    resources: tuple[tuple[str, float], ...]
    selectors: tuple[tuple[Condition, ...], ...]


class Choice(NamedTuple):
    """One way to ask for some work, and whether it leaves a selector for a later one."""

    fields: Json
    holds_back: bool


@dataclass(frozen=True)
class Ask:
    """One entry of the problem. `choices` are its preferred form, then its fallbacks."""

    section: Literal["demands", "gangs", "floors"]
    name: str
    source: Any
    count: int
    choices: Sequence[Choice]


class Work:
    """All that one SchedulingRequest asks for, by id."""

    def __init__(self, request: Any, cluster: Cluster) -> None:
        self._cluster = cluster
        self._repeats: Counter[str] = Counter()
        self.implicit_resources: set[str] = set()
        self.asks: dict[str, Ask] = {}
        counted = ((each.request, each.count) for each in request.resource_requests)
        for shape, (first, count) in self._by_shape(counted).items():
            self._add(Ask("demands", _describe(shape), first, count, _choices(shape)))
        for constraint in request.cluster_resource_constraints:
            counted = ((each.request, each.count) for each in constraint.resource_requests)
            for shape, (_, count) in self._by_shape(counted).items():
                name = f"request_resources {_describe(shape)}"
                self._add(Ask("floors", name, constraint, count, _choices(shape)))
        for gang in request.gang_resource_requests:
            self._add_gang(gang)

    def _add(self, ask: Ask) -> None:
        self.asks[unique(ask.name, self.asks, self._repeats)] = ask

    def ask_of(self, id: str) -> Ask:
        """For the id of an entry, or of a gang's bundle."""
        return self.asks.get(id) or self.asks[id.rpartition(".")[0]]

    def _by_shape(
        self, counted: Iterable[tuple[Any, int]], in_gang: bool = False
    ) -> dict[Shape, tuple[Any, int]]:
        """The first request of each shape, and the shape's count. Ray's own order varies."""
        merged: dict[Shape, tuple[Any, int]] = {}
        for request, count in counted:
            if request.placement_constraints and not in_gang:
                raise NotImplementedError("a placement constraint outside a placement group")
            if count > 0:
                shape = _shape(request)
                first, before = merged.get(shape, (request, 0))
                merged[shape] = (first, before + count)
        names = {name for shape in merged for name, _ in shape.resources}
        self.implicit_resources.update(n for n in names if n.startswith(IMPLICIT_RESOURCE_PREFIX))
        return {shape: merged[shape] for shape in sorted(merged)}

    def _add_gang(self, gang: Any) -> None:
        alternatives = [each.resource_requests for each in gang.bundle_selectors] or [gang.requests]
        choices = [choice for bundles in alternatives for choice in self._gang_choices(bundles)]
        if choices:  # Ray lists an empty request for a group that no longer waits
            name = f"placement group {gang.details.partition(':')[0]}".strip()
            self._add(Ask("gangs", name, gang, 1, choices))

    def _gang_choices(self, requests: Sequence[Any]) -> list[Choice]:
        shapes = self._by_shape(((request, 1) for request in requests), in_gang=True)
        bundles = [(_choices(shape), count) for shape, (_, count) in shapes.items()]
        strategy = self._strategy(requests)
        choices = []
        for step in range(max((len(options) for options, _ in bundles), default=0)):
            chosen = [(options[min(step, len(options) - 1)], count) for options, count in bundles]
            fields = [{**choice.fields, "count": count} for choice, count in chosen]
            holds_back = any(choice.holds_back for choice, _ in chosen)
            choices.append(Choice({**strategy, "bundles": fields}, holds_back))
        return choices

    def _strategy(self, requests: Sequence[Any]) -> Json:
        rules = {tuple(map(_rule, request.placement_constraints)) for request in requests}
        if len(rules) > 1 or any(len(each) > 1 for each in rules):
            raise NotImplementedError("a placement group whose bundles differ in their constraints")
        for strategy, label in next(iter(rules), ()):
            placed = self._nodes_by_label.get(label) if strategy == "STRICT_SPREAD" else None
            return {"strategy": strategy, **({"placed": placed} if placed else {})}
        return {}

    @cached_property
    def _nodes_by_label(self) -> dict[tuple[str, str], list[str]]:
        return self._cluster.nodes_by_label()

    @property
    def holds_back(self) -> bool:
        return any(ask.choices[0].holds_back for ask in self.asks.values())

    def sections(self) -> dict[str, list[Json]]:
        sections: dict[str, list[Json]] = {"demands": [], "gangs": [], "floors": []}
        for name, ask in self.asks.items():
            # As in Ray, placement groups are served before tasks and actors.
            own = {"priority": 1} if ask.section == "gangs" else {"count": ask.count}
            sections[ask.section].append({"id": name, **ask.choices[0].fields, **own})
        return sections

    def fall_back(self, unmet: Iterable[Unmet]) -> bool:
        """Moves the unmet copies on to their next choice. Returns whether any had one."""
        moved = False
        for entry in unmet:
            ask = self.asks.get(entry.id)
            if ask is None or len(ask.choices) == 1 or entry.reason == "deferred":
                continue
            moved = True
            rest = replace(ask, count=entry.count, choices=ask.choices[1:])
            if entry.count == ask.count:
                self.asks[entry.id] = rest
            else:
                self.asks[entry.id] = replace(ask, count=ask.count - entry.count)
                self._add(rest)
        return moved


def _rule(constraint: Any) -> tuple[str, tuple[str, str]]:
    apart = constraint.HasField("anti_affinity")
    label = constraint.anti_affinity if apart else constraint.affinity
    return "STRICT_SPREAD" if apart else "STRICT_PACK", (label.label_name, label.label_value)


def _shape(request: Any) -> Shape:
    resources = sorted(item for item in request.resources_bundle.items() if item[1])
    selectors = (
        sorted(
            (c.label_key, c.operator, tuple(sorted(c.label_values))) for c in s.label_constraints
        )
        for s in request.label_selectors
    )
    return Shape(tuple(resources), tuple(map(tuple, selectors)))


def _choices(shape: Shape) -> list[Choice]:
    """Each choice lets one more of the selectors launch nodes."""
    resources = dict(shape.resources)
    terms = [_term(conditions) for conditions in shape.selectors]
    if not terms:
        return [Choice({"resources": resources}, False)]
    choices = []
    for opened in range(1, len(terms) + 1):
        held = [{**term, EXISTS_LABEL: "true"} for term in terms[opened:]]
        selector = terms[:opened] + held
        choices.append(Choice({"resources": resources, "selector": selector}, bool(held)))
    return choices


def _term(conditions: Iterable[Condition]) -> Json:
    term: Json = {}
    for key, operator, values in conditions:
        term.setdefault(key, []).append({TESTS[operator]: values})
    return term


def _describe(shape: Shape) -> str:
    """An id that means something in a log, and is the same in every round."""
    amounts = ", ".join(f"{name}: {amount:.15g}" for name, amount in shape.resources)
    selectors = " or ".join(
        ", ".join(map(_describe_condition, s)) or "any" for s in shape.selectors
    )
    return f"{{{amounts}}} on {selectors}" if selectors else f"{{{amounts}}}"


def _describe_condition(condition: Condition) -> str:
    key, operator, values = condition
    sign = "=" if TESTS[operator] == "in" else "!="
    return f"{key}{sign}{'|'.join(values)}"
