"""The page's own drawings on Matplotlib axes. It knows the few elements of src/report/plot/canvas.cpp, and no plot."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PIXELS_AN_INCH = 72
_TITLE_PIXELS = 30
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def size_of(svg: str) -> tuple[float, float]:
    """In inches, for a figure whose text is as large as the page's."""
    root = ElementTree.fromstring(svg)
    return float(root.attrib["width"]) / _PIXELS_AN_INCH, (
        float(root.attrib["height"]) + _TITLE_PIXELS
    ) / _PIXELS_AN_INCH


def _path(text: str) -> Path:
    points: list[tuple[float, float]] = []
    codes = []
    x = y = 0.0
    for command, rest in re.findall(r"([A-Za-z])([^A-Za-z]*)", text):
        numbers = [float(number) for number in rest.split()]
        if command in "ML":
            x, y = numbers
        elif command in "hv":
            x, y = (x + numbers[0], y) if command == "h" else (x, y + numbers[0])
        elif command != "z":
            raise NotImplementedError(f"the path command {command}")
        points.append((x, y))
        codes.append({"M": Path.MOVETO, "z": Path.CLOSEPOLY}.get(command, Path.LINETO))
    return Path(points, codes)


def _paint(element: ElementTree.Element, scale: float) -> dict[str, Any]:
    width = float(element.get("stroke-width", 1))
    dashes = [float(length) / width for length in element.get("stroke-dasharray", "").split()]
    return {
        "facecolor": element.get("fill", "none"),
        "edgecolor": element.get("stroke", "none"),
        "linewidth": width * scale,
        "linestyle": (0, dashes) if dashes else "solid",
        "alpha": float(element.get("fill-opacity", element.get("stroke-opacity", 1))),
        "joinstyle": "round",
        "fill": element.get("fill", "none") != "none",
    }


def paint(svg: str, ax: Axes) -> None:
    """The axes' units are the drawing's pixels."""
    root = ElementTree.fromstring(svg)
    width, height = float(root.attrib["width"]), float(root.attrib["height"])
    ax.set(xlim=(0, width), ylim=(height, -_TITLE_PIXELS), aspect="equal")
    ax.set_axis_off()
    room = ax.get_window_extent()
    scale = min(room.width / width, room.height / (height + _TITLE_PIXELS)) * 72 / ax.figure.dpi  # points to a pixel
    literal: dict[str, Any] = {"parse_math": False}
    for order, element in enumerate(root):
        tag = element.tag.rpartition("}")[2]
        if tag == "path":
            ax.add_artist(PathPatch(_path(element.attrib["d"]), zorder=order, **_paint(element, scale)))
        elif tag == "circle":
            x, y, radius = (float(element.attrib[name]) for name in ("cx", "cy", "r"))
            ax.add_artist(Circle((x, y), radius, zorder=order, **_paint(element, scale)))
        elif tag == "text":
            ax.text(
                float(element.attrib["x"]),
                float(element.attrib["y"]),
                element.text or "",
                color=element.get("fill"),
                size=float(element.get("font-size", 12)) * scale * 0.9,  # Matplotlib's font is wider than Helvetica
                weight=element.get("font-weight", "normal"),
                ha=_ALIGNMENTS[element.get("text-anchor", "start")],
                rotation=90 if "transform" in element.attrib else 0,
                rotation_mode="anchor",
                zorder=order,
                **literal,
            )
        elif tag == "title":
            ax.text(width / 2, -10, element.text or "", size=13 * scale, ha="center", **literal)
        elif tag not in ("desc", "rect"):  # the caption, and the paper
            raise NotImplementedError(f"the element {tag}")
