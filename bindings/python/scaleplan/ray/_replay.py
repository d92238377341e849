"""The latest round as files, which `scaleplan plan` and `scaleplan verify` replay."""

from __future__ import annotations

from pathlib import Path


def write_replay(folder: Path, documents: dict[str, str]) -> None:
    """Replaces each file in one step, so that a copy never holds half of one."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, document in documents.items():
        partial = folder / f".{name}.partial"
        partial.write_text(document, encoding="utf-8")
        partial.replace(folder / name)
