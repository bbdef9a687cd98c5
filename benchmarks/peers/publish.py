"""The results as tables and a chart, between two marks in a Markdown file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from .contenders import CONTENDERS
from .measure import Outcome

BEGIN, END = "<!-- peers: begin -->", "<!-- peers: end -->"
CHART = "peers.svg"


@dataclass(frozen=True)
class Case:
    kind: str
    share: float
    rows: int

    def __str__(self) -> str:
        return f"{self.kind}, {100 * self.share:g}%, {self.rows:.0e}".replace("e+0", "e")


@dataclass
class Line:
    case: Case
    auc: float
    outcomes: list[Outcome | None]  # for each contender


def time_text(outcome: Outcome) -> str:
    scale, unit = next((pair for pair in ((1, "s"), (1e3, "ms")) if outcome.seconds * pair[0] >= 0.9995), (1e6, "µs"))
    return f"{outcome.seconds * scale:.3g} {unit}"


def table(lines: Iterable[Line], cell: Callable[[Line, Outcome], str]) -> str:
    rows = [["scores, positives, rows", *(one.title for one in CONTENDERS)], ["---"] * (len(CONTENDERS) + 1)]
    rows += [[str(line.case), *(cell(line, one) if one else "–" for one in line.outcomes)] for line in lines]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def losses(lines: list[Line], ours: int) -> str:
    found = []
    for line in lines:
        own = line.outcomes[ours]
        peers = [(out.seconds, one.title) for one, out in zip(CONTENDERS, line.outcomes) if out and one.is_peer]
        if own and peers and min(peers)[0] < own.seconds:
            found.append(f"{line.case} ({own.seconds / min(peers)[0]:.2f}× {min(peers)[1]})")
    where = "on " + "; ".join(found) if found else "in no case"
    return f"- **{CONTENDERS[ours].title}** is slower than a peer's AUC {where}."


def largest_errors(lines: list[Line]) -> str:
    errors = {
        one.title: [abs(out.auc - line.auc) for line in lines if (out := line.outcomes[place])]
        for place, one in enumerate(CONTENDERS)
        if one.package != "numpy"
    }
    return ", ".join(f"{title} {max(values):.0e}".replace("0e+00", "0") for title, values in errors.items() if values)


def draw(lines: list[Line], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    colours = ["#0072b2", "#56b4e9", "#000000", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#8c6d31", "#777777"]
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for place, (one, colour, marker) in enumerate(zip(CONTENDERS, colours, "oo.sD^v<>")):
        points = [
            (line.case.rows, out.seconds * 1e9 / line.case.rows) for line in lines if (out := line.outcomes[place])
        ]
        style = "--" if one.package == "numpy" else "-"
        axes.loglog(
            *zip(*points),
            style,
            color=colour,
            marker=marker,
            markersize=4,
            label=one.title,
            linewidth=2.5 if one.is_ours else 1,
        )
    axes.set(xlabel="rows", ylabel="nanoseconds a row (lower is faster)", title="Float32 probabilities, on one core")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "scoresweep"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def publish(lines: list[Line], page: Path) -> None:
    ladder = [line for line in lines if (line.case.kind, line.case.share) == (lines[0].case.kind, lines[0].case.share)]
    draw(ladder, page.with_name(CHART))
    versions = ", ".join(f"{name} {version(name)}" for name in dict.fromkeys(one.package for one in CONTENDERS[2:]))
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [
        f"![Time for each row against the number of rows, for each contender]({CHART})",
        table(lines, lambda line, one: time_text(one)),
        "\n".join(losses(lines, place) for place, one in enumerate(CONTENDERS) if one.is_ours),
        "Peak memory beyond the input, in bytes a row:",
        table(
            (line for line in lines if line.case.rows >= 10**7),
            lambda line, one: f"{one.peak_bytes / line.case.rows:.1f}",
        ),
        f"The largest error in any case's AUC: {largest_errors(lines)}.",
        f"Measured on {processor[1] if processor else 'an unnamed processor'}, with {versions}.",
    ]
    text = page.read_text() if page.exists() else f"{BEGIN}\n{END}\n"
    page.write_text(
        text[: text.index(BEGIN) + len(BEGIN)] + "\n\n" + "\n\n".join(parts) + "\n\n" + text[text.index(END) :]
    )
