"""Vector packing instances: one type at a price of 1, so that cost counts bins."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from generate import Record, save
from measure import BenchError, Planners, Result
from tables import duration, figure, markdown, read_column


def read(path: Path) -> Record:
    """A file gives the dimensions, the capacities, the rows, then sizes and a count per row."""
    try:
        dimensions, *numbers = map(int, path.read_text(encoding="utf-8-sig").split())
        capacities, (count, *cells) = numbers[:dimensions], numbers[dimensions:]
    except ValueError as error:
        raise BenchError(f"{path} is not a list of whole numbers in UTF-8: {error}") from None
    if dimensions < 1 or len(cells) != count * (dimensions + 1):
        raise BenchError(f"{path} does not have {count} rows of {dimensions} sizes and a count")

    def resources(sizes: Sequence[int]) -> dict[str, int]:
        return {f"r{index}": size for index, size in enumerate(sizes)}

    rows = [cells[at : at + dimensions + 1] for at in range(0, len(cells), dimensions + 1)]
    return {
        "node_types": [{"name": "bin", "price": 1, "resources": resources(capacities)}],
        "demands": [{"resources": resources(row[:-1]), "count": row[-1]} for row in rows],
    }


def summary(
    effort: str, results: dict[str, Result], optimum: dict[str, float], paper: dict[str, float]
) -> list[str]:
    solved = {name: result for name, result in results.items() if name in optimum}
    against_paper = [result.cost - paper[name] for name, result in results.items() if name in paper]
    return [
        effort,
        figure(sum(result.cost for result in results.values()), 0),
        figure(sum(result.cost for result in solved.values()), 0),
        str(sum(result.cost == optimum[name] for name, result in solved.items())),
        str(sum(difference < 0 for difference in against_paper)),
        str(sum(difference > 0 for difference in against_paper)),
        str(sum((result.bound or 0) > optimum[name] for name, result in solved.items())),
        duration(sum(result.seconds for result in results.values())),
    ]


def report(planners: Planners, paths: Sequence[Path], efforts: Sequence[str], scratch: Path) -> str:
    """Each instance's figures go to standard error, and the totals into the table."""
    known = paths[0].with_name("results.tsv")
    optimum, paper = read_column(known, "optimum"), read_column(known, "best_in_paper")
    results: dict[str, dict[str, Result]] = {effort: {} for effort in efforts}
    for path in paths:
        name, problem = path.stem, save(read(path), scratch / "instance.json")
        parts = [f"optimum {figure(optimum.get(name), 0)}", f"paper {figure(paper.get(name), 0)}"]
        for effort in efforts:
            result = results[effort][name] = planners.plan(problem, effort)
            if result.unmet:
                raise BenchError(f"{path}: {result.unmet} items are not packed")
            parts.append(f"{effort} {result.cost:g} (bound {result.bound:g})")
        print(f"{name}: {', '.join(parts)}", file=sys.stderr)

    names = [path.stem for path in paths]
    solved = [name for name in names if name in optimum]
    header = [
        "planner",
        f"bins, all {len(names)}",
        f"bins, the {len(solved)} with an optimum",
        "optimal",
        "fewer than the paper",
        "more than the paper",
        "bound above the optimum",
        "time in all",
    ]
    rows = [summary(effort, results[effort], optimum, paper) for effort in efforts]
    if paper.keys() >= set(names):
        theirs = {name: Result(paper[name], 0, 0, None) for name in names}
        rows.append(summary("the paper's best", theirs, optimum, paper)[:4] + ["-"] * 4)
    if solved:
        total = figure(sum(optimum[name] for name in solved), 0)
        rows.append(["the optimum", "-", total, str(len(solved))] + ["-"] * 4)
    return markdown(header, rows)
