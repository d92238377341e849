"""Tables in and out. Output is Markdown, aligned so that it reads on a terminal too."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from measure import BenchError


def read_column(path: Path, column: str) -> dict[str, float]:
    """A TSV file's positive figures, by its first column. Empty if there is no such file."""
    if not path.exists():
        return {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, delimiter="\t")
        if not reader.fieldnames or column not in reader.fieldnames:
            raise BenchError(f"{path} has no column {column}; its columns are separated by tabs")
        cells = {row[reader.fieldnames[0]]: row[column] for row in reader}
    try:
        figures = {name: float(cell) for name, cell in cells.items() if cell and cell != "-"}
    except ValueError as error:
        raise BenchError(f"{path}: column {column}: {error}") from None
    return {name: figure for name, figure in figures.items() if figure > 0}


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    cells = [[cell.replace("|", "\\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    rule = ["-" * w if i < text_columns else "-" * (w - 1) + ":" for i, w in enumerate(widths)]

    def line(row: Sequence[str]) -> str:
        padded = (
            cell.ljust(width) if i < text_columns else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths))
        )
        return "| " + " | ".join(padded) + " |"

    return "\n".join(map(line, [cells[0], rule, *cells[1:]]))


def figure(number: float | None, digits: int) -> str:
    return "-" if number is None else f"{number:,.{digits}f}"


def rounded(number: float | None) -> str:
    """To three significant digits: more would be noise."""
    return "-" if number is None else f"{float(f'{number:.3g}'):,.10g}"


def duration(seconds: float) -> str:
    return f"{rounded(seconds)} s" if seconds >= 1 else f"{rounded(seconds * 1000)} ms"


def replace_section(page: Path, name: str, text: str) -> None:
    section = re.compile(f"(<!-- {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    changed, count = section.subn(lambda found: f"{found[1]}{text}\n{found[2]}", page.read_text())
    if not count:
        raise BenchError(f"{page} has no lines <!-- {name} --> and <!-- end --> to write between")
    page.write_text(changed)
