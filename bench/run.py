#!/usr/bin/env python3
"""Measures scaleplan beside its peers, and prints the tables as Markdown."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import chart
import compare
import costs
import generate
import peers
import reserves
import scaling
import vbp
from measure import EFFORTS, GNU_TIME, BenchError, Planners
from tables import replace_section

DEFAULT_BUILD = Path(os.environ.get("BUILD", Path(__file__).resolve().parent.parent / "build"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group().add_argument
    what("folder", nargs="?", type=Path, help="of JSON, YAML or .vbp problems (default: generated)")
    what("--scaling", action="store_true", help="time ten times the input, and explaining")
    what("--check-costs", action="store_true", help="compare costs with bench/costs.tsv")
    what("--refresh-costs", action="store_true", help="write bench/costs.tsv again")
    add = parser.add_argument
    add("--only", action="append", metavar="GLOB", help="problems to run, by name; repeatable")
    add("--effort", action="append", choices=EFFORTS, help="repeatable (default: all)")
    add(
        "--ray-python",
        action="append",
        default=[],
        metavar="PATH",
        help="a Python that has Ray; repeatable, oldest first",
    )
    add("--karpenter", action="store_true", help="build and run Karpenter's scheduler; needs Go")
    add("--reserves", action="store_true", help="also compare with DaemonSets and reserves")
    add("--seed", type=int, default=1, help="of the generated problems (default: 1)")
    add("--repeat", type=int, default=5, help="runs to take the median time of (default: 5)")
    add("--svg", type=Path, metavar="FILE", help="draw cost against time")
    add("--into", type=Path, metavar="PAGE", help="also put the tables into a Markdown page")
    add("--build", type=Path, default=DEFAULT_BUILD, metavar="DIR", help="the build folder")
    return parser.parse_args()


def build(folder: Path) -> None:
    if not (folder / "build.ninja").exists():
        raise BenchError(f"{folder} is not a build folder. Run scripts/try first, or give --build.")
    command = ["ninja", "-C", str(folder), "bindings/cli/scaleplan"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"The build failed:\n{done.stdout}{done.stderr}")


def chosen_problems(arguments: argparse.Namespace, scratch: Path) -> list[Path]:
    if arguments.folder:
        suffixes = (".json", ".yaml", ".yml", ".vbp")
        paths = sorted(path for path in arguments.folder.iterdir() if path.suffix in suffixes)
    else:
        paths = generate.write_family(scratch, arguments.seed)
    chosen = [p for p in paths if any(fnmatch(p.stem, glob) for glob in arguments.only or ["*"])]
    if not chosen:
        names = ", ".join(path.stem for path in paths) or "none"
        raise BenchError(f"There is no problem to run. Before --only, there are: {names}.")
    return chosen


def measure_problems(arguments: argparse.Namespace, planners: Planners, scratch: Path) -> str:
    paths = chosen_problems(arguments, scratch)
    efforts = [effort for effort in EFFORTS if effort in (arguments.effort or EFFORTS)]
    reports = []
    if instances := [path for path in paths if path.suffix == ".vbp"]:
        reports.append(vbp.report(planners, instances, efforts, scratch))
    if problems := [path for path in paths if path.suffix != ".vbp"]:
        rays = [peers.ray(python) for python in arguments.ray_python]
        karpenter = [peers.karpenter(arguments.build)] if arguments.karpenter else []
        rows = [compare.measure(planners, path, efforts, rays + karpenter) for path in problems]
        reports.append(compare.report(rows))
        if arguments.reserves:
            # An older Ray is here as a unit of time, and this comparison has no times.
            reports.append(reserves.report(planners, problems, rays[-1:] + karpenter))
        if arguments.svg and (chosen := compare.comparable(rows)):
            drawing = chart.draw(compare.means(chosen), len(chosen), compare.reference_name(chosen))
            arguments.svg.write_text(drawing)
    return "\n\n".join(reports)


def run(arguments: argparse.Namespace, scratch: Path) -> None:
    build(arguments.build)
    if arguments.check_costs or arguments.refresh_costs:
        action = costs.check if arguments.check_costs else costs.refresh
        print(action(Planners(arguments.build), generate.write_family(scratch, costs.SEED)))
        return
    if not GNU_TIME:
        print("Peak memory needs GNU time (Debian's package `time`).", file=sys.stderr)
    planners = Planners(arguments.build, arguments.repeat)
    if arguments.scaling:
        section, tables = "scaling", scaling.report(planners, arguments.seed, scratch)
    else:
        section = arguments.folder.resolve().name if arguments.folder else "generated"
        tables = measure_problems(arguments, planners, scratch)
    print(tables)
    if arguments.into:
        replace_section(arguments.into, section, tables)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as scratch_folder:
            run(parse_arguments(), Path(scratch_folder))
    except (BenchError, OSError) as error:
        sys.exit(str(error))
