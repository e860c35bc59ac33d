"""A measurement beside its baseline, and the table of them."""

from __future__ import annotations

from dataclasses import dataclass

from measuring import Sample


@dataclass(frozen=True)
class Row:
    work: str
    median: float
    p99: float | None
    baseline: str
    baseline_median: float
    target: float | None
    unit: str = "s"
    at_least: bool = False

    @property
    def ratio(self) -> float:
        return self.median / self.baseline_median

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.ratio >= self.target if self.at_least else self.ratio <= self.target


def timed(work: str, ours: Sample, baseline: str, theirs: Sample, target: float | None) -> Row:
    return Row(work, ours.median, ours.p99, baseline, theirs.median, target)


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    if unit == "% of a core":
        return f"{value:.2g}{unit}"
    if unit != "s":
        return f"{value:,.0f} {unit}"
    return f"{value * 1e6:.0f} µs" if value < 1e-3 else f"{value * 1e3:.1f} ms"


def print_table(rows: list[Row]) -> None:
    lines = [["work", "median", "p99", "baseline", "ratio", "target", "met"]]
    for row in rows:
        baseline = f"{row.baseline}: {amount(row.baseline_median, row.unit)}"
        target = "" if row.target is None else f"{'≥' if row.at_least else '≤'} {row.target:g}"
        met = {True: "yes", False: "no", None: ""}[row.met]
        times = [amount(row.median, row.unit), amount(row.p99, row.unit)]
        lines.append([row.work, *times, baseline, f"{row.ratio:.2f}", target, met])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |")
