"""The committed table of costs. Plans repeat, so any difference comes from a change of code."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from pathlib import Path

from measure import EFFORTS, BenchError, Planners

TABLE = Path(__file__).with_name("costs.tsv")
SEED = 1


def table(planners: Planners, paths: Sequence[Path]) -> list[str]:
    lines = ["problem\teffort\tcost\tbound\tunmet\n"]
    for path in paths:
        for effort in EFFORTS:
            got = planners.plan(path, effort)
            lines.append(f"{path.stem}\t{effort}\t{got.cost:.3f}\t{got.bound:.3f}\t{got.unmet}\n")
    return lines


def refresh(planners: Planners, paths: Sequence[Path]) -> str:
    TABLE.write_text("".join(table(planners, paths)))
    return f"Wrote {TABLE}"


def check(planners: Planners, paths: Sequence[Path]) -> str:
    committed, measured = TABLE.read_text().splitlines(keepends=True), table(planners, paths)
    if difference := "".join(difflib.unified_diff(committed, measured, "committed", "now", n=0)):
        raise BenchError(
            f"Costs have changed:\n{difference}"
            "If that is intended, run bench/run.py --refresh-costs and commit the table."
        )
    return f"All {len(measured) - 1} costs and bounds are as committed."
