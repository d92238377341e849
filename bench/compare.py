"""Cost, bound, time and memory of each effort, beside the peers."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from generate import Record
from measure import EFFORTS, Planners, Result
from peers import Peer
from tables import duration, figure, markdown, read_column, rounded

# Past this many copies Ray takes many minutes, so such problems stay out of the means.
LARGE = 5000
# A peer that ignored any other field would be answering an easier question.
DEMAND_FIELDS = {"id", "count", "resources", "accelerator_type", "max_per_node"}
PEER_FIELDS = {
    "policy": {"idle_timeout_s", "effort"},
    "node_types": {"name", "price", "resources", "accelerator_type", "max"},
    "nodes": {"id", "type", "used", "idle_s"},
    "demands": DEMAND_FIELDS,
    "gangs": {"id", "strategy", "bundles"},
    "bundles": DEMAND_FIELDS,
    "floors": set(),
}


@dataclass
class Row:
    problem: str
    large: bool
    best_known: float | None
    results: dict[str, Result] = field(default_factory=dict)

    @property
    def reference(self) -> float:
        """The best known cost, or else the least in this run of those that serve the most."""
        return self.best_known or min((r.unmet, r.cost) for r in self.results.values())[1]


@dataclass
class Mean:
    planner: str
    cost: float
    worst_cost: float
    over_bound: float | None
    seconds: float


def records(problem: Record, key: str) -> list[Record]:
    if key == "policy":
        return [problem.get(key, {})]
    if key == "bundles":
        return [bundle for gang in records(problem, "gangs") for bundle in gang[key]]
    return list(problem.get(key, []))


def all_demands(problem: Record) -> list[Record]:
    return records(problem, "demands") + records(problem, "bundles")


def resources_named(problem: Record) -> set[str]:
    return {name for demand in all_demands(problem) for name in demand.get("resources", {})}


def beyond_peers(problem: Record) -> list[str]:
    found = {
        f"{key}.{name}"
        for key, known in PEER_FIELDS.items()
        for record in records(problem, key)
        for name in record.keys() - known
    }
    if any("price" not in kind for kind in problem["node_types"]):
        found.add("estimated prices")
    used = (amount for n in records(problem, "nodes") for amount in n.get("used", {}).values())
    if any(isinstance(amount, list) for amount in used):
        found.add("use by device")
    if any(name.startswith("accelerator_type:") for name in resources_named(problem)):
        found.add("accelerators as resources")
    return sorted(found)


def copies(problem: Record) -> int:
    return sum(demand.get("count", 1) for demand in all_demands(problem))


def measure(planners: Planners, path: Path, efforts: Sequence[str], peers: Sequence[Peer]) -> Row:
    print(path.stem, file=sys.stderr)
    problem = planners.convert(path)
    best_known = read_column(path.with_name("baselines.tsv"), "best_known").get(path.stem)
    row = Row(path.stem, copies(problem) > LARGE, best_known)
    for effort in efforts:
        row.results[effort] = planners.plan(path, effort)
    if peers and (unknown := beyond_peers(problem)):
        print(f"  no peers, as they are not given {', '.join(unknown)}", file=sys.stderr)
    elif not row.large:
        row.results |= {peer.name: peer.best(problem) for peer in peers}
    return row


def comparable(rows: Sequence[Row]) -> list[Row]:
    """The problems that the means are over: not large, and planned by all."""
    regular = [r for r in rows if not r.large and all(x.cost for x in r.results.values())]
    most = max((len(row.results) for row in regular), default=0)
    return [row for row in regular if len(row.results) == most]


def ratio(number: float, base: float | None) -> float | None:
    return number / base if base else None


def mean_if_known(ratios: Iterable[float | None]) -> float | None:
    listed = list(ratios)
    return geometric_mean(r for r in listed if r) if all(listed) else None


def means(rows: Sequence[Row]) -> list[Mean]:
    def mean(planner: str) -> Mean:
        results = [row.results[planner] for row in rows]
        costs = [row.results[planner].cost / row.reference for row in rows]
        over_bound = mean_if_known(ratio(result.cost, result.bound) for result in results)
        seconds = geometric_mean(max(result.seconds, 1e-6) for result in results)
        return Mean(planner, geometric_mean(costs), max(costs), over_bound, seconds)

    return [mean(planner) for planner in rows[0].results] if rows else []


def reference_name(rows: Sequence[Row]) -> str:
    return "best known" if all(row.best_known for row in rows) else "cheapest"


def means_table(rows: Sequence[Row]) -> str:
    summary = means(rows)
    unit = next((mean for mean in summary if mean.planner not in EFFORTS), summary[0])
    header = ["planner", f"cost ÷ {reference_name(rows)}", "worst", "cost ÷ own bound", "time"]
    return f"Geometric means over {len(rows)} problems:\n\n" + markdown(
        [*header, f"speed ÷ {unit.planner}"],
        [
            [
                mean.planner,
                figure(mean.cost, 4),
                figure(mean.worst_cost, 4),
                figure(mean.over_bound, 4),
                duration(mean.seconds),
                rounded(unit.seconds / mean.seconds),
            ]
            for mean in summary
        ],
    )


def results_table(rows: Sequence[Row]) -> str:
    return markdown(
        ["problem", "planner", "cost", "÷ best known", "bound", "unmet", "time", "peak MiB"],
        [
            [
                "" if index else row.problem,
                f"{planner} ({result.configuration})" if result.configuration else planner,
                figure(result.cost, 2),
                figure(ratio(result.cost, row.best_known), 4),
                figure(result.bound, 2),
                figure(result.unmet, 0),
                duration(result.seconds),
                figure(result.peak_mib, 1),
            ]
            for row in rows
            for index, (planner, result) in enumerate(row.results.items())
        ],
        text_columns=2,
    )


def report(rows: Sequence[Row]) -> str:
    chosen = comparable(rows)
    return results_table(rows) + ("\n\n" + means_table(chosen) if chosen else "")
