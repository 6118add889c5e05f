"""Draws docs/speed.svg from the first table of ratios in docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
ROW = re.compile(r"^\| (\d+ x [^|]+) \| [\d.]+ \| ([\d.]+)x \| ([\d.]+)x \|$", re.MULTILINE)


def main() -> None:
    rows = ROW.findall((DOCS / "performance.md").read_text())[::-1]
    names = [name.replace("`", "") for name, _, _ in rows]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "safewalk", "font.size": 9})
    figure, axes = plt.subplots(figsize=(8, 0.25 * len(rows) + 0.8), layout="constrained")
    bars = axes.barh(names, [float(ratio) for _, ratio, _ in rows], color="#3b7dbf", label="AVX-512")
    axes.bar_label(bars, fmt="%.1fx", padding=3)
    axes.plot([float(ratio) for _, _, ratio in rows], names, "k|", markersize=11, label="AVX2 alone")
    axes.set_xlabel("the textbook's CPU time in-process, over the server's whole CPU time")
    axes.margins(x=0.08, y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
