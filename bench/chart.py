"""Cost against time, as SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape

from compare import Mean
from measure import EFFORTS
from tables import duration

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 64, 690, 76, 344
OURS, THEIRS, INK, FAINT, GRID = "#0b63ce", "#b4500a", "#1f2328", "#59636e", "#e3e6ea"


def text(x: float, y: float, words: str, anchor: str, fill: str = FAINT, extra: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{fill}"{extra}>{escape(words)}</text>'


class Axes:
    """Time on a log scale, in whole decades; cost as a percentage above the reference."""

    def __init__(self, points: Sequence[Mean]) -> None:
        decades = [math.log10(point.seconds) for point in points]
        excess = [100 * (point.cost - 1) for point in points]
        self.first, self.last = math.floor(min(decades) - 0.3), math.ceil(max(decades) + 0.3)
        self.step = next((s for s in (1, 2, 5, 10, 20, 50) if max(excess) < 5 * s), 100)
        self.low = min(0, *excess) - self.step / 4
        self.high = (math.floor(max(0, *excess) / self.step + 0.5) + 1) * self.step

    def x(self, seconds: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(seconds) - self.first) / (self.last - self.first)

    def y(self, percent: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (percent - self.low) / (self.high - self.low)

    def place(self, point: Mean) -> tuple[float, float]:
        return self.x(point.seconds), self.y(100 * (point.cost - 1))

    def grid(self) -> list[str]:
        parts = []
        for decade in range(self.first, self.last + 1):
            x = self.x(10.0**decade)
            parts.append(f'<path d="M{x:.1f} {TOP}V{BOTTOM}" stroke="{GRID}"/>')
            parts.append(text(x, BOTTOM + 18, duration(10.0**decade), "middle"))
        for percent in range(0, self.high + 1, self.step):
            y = self.y(percent)
            parts.append(
                f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="{GRID if percent else FAINT}"/>'
            )
            parts.append(text(LEFT - 8, y + 4, f"+{percent}%" if percent else "0", "end"))
        return parts


def marker(axes: Axes, point: Mean, labels: list[tuple[float, float]]) -> list[str]:
    """Puts the label above the point, or else below, clear of `labels`, and adds its place."""
    x, y = axes.place(point)
    feet = [y - 13, *[y + 36] * (y + 36 < BOTTOM), *(y - 13 - step for step in range(4, HEIGHT, 4))]
    foot = next(
        foot
        for foot in feet
        if all(abs(x - left) >= 115 or abs(foot - other) >= 30 for left, other in labels)
    )
    labels.append((x, foot))
    colour = OURS if point.planner in EFFORTS else THEIRS
    figures = f"{point.cost - 1:+.1%}, {duration(point.seconds)}"
    return [
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="6" fill="{colour}"/>',
        text(x, foot - 16, point.planner, "middle", colour, ' font-weight="bold" font-size="14"'),
        text(x, foot, figures, "middle", INK),
    ]


def draw(points: Sequence[Mean], problems: int, reference: str) -> str:
    axes = Axes(points)
    labels: list[tuple[float, float]] = []
    title = f"Cost above the {reference} plan, against time to plan"
    subtitle = f"scaleplan's efforts (blue) and peers; geometric means over {problems} problems"
    ours = (axes.place(point) for point in points if point.planner in EFFORTS)
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in ours)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
        ' role="img" font-family="Helvetica, Arial, sans-serif" font-size="12">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" rx="6" fill="#fff"/>',
        text(LEFT, 32, title, "start", INK, ' font-weight="bold" font-size="17"'),
        text(LEFT, 53, subtitle, "start", extra=' font-size="13"'),
        *axes.grid(),
        text((LEFT + RIGHT) / 2, BOTTOM + 40, "time to plan (log scale)", "middle"),
        f'<polyline points="{line}" fill="none" stroke="{OURS}" stroke-width="2"/>',
        *(part for point in points for part in marker(axes, point, labels)),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"
