#!/usr/bin/env python3
"""Draws the README's plot from the tables of the manual: tests/bench/plot.py > doc/speed.svg"""
import math
import re
from pathlib import Path
from xml.sax.saxutils import escape

DOC = Path(__file__).resolve().parents[2] / "doc"

# Each bar has the work, the peer, and where its ratio stands: a page, a row's start and a column.
GROUPS = {
    "Training networks": [
        ("Full batches, mean of seven nets", "JAX",
         "performance.md", "Geometric mean", "Ratio to JAX"),
        ("Full batches, the widest net", "JAX", "performance.md", "2048-2048-2048", "Ratio to JAX"),
        ("The seven nets in 16-bit fixed point", "JAX, in float",
         "performance.md", "Geometric mean", "To JAX's float"),
        ("Fashion-MNIST with Adam", "JAX", "performance.md", "ARCH in float", "Ratio to JAX"),
        ("One row at a time, 512-512-512", "FANN",
         "performance.md", "512-512-512", "Ratio to FANN"),
    ],
    "Spread matrices": [
        ("Product, n = 2048, one process", "OpenBLAS",
         "blas/product.md", "n = 2048", "OpenBLAS, float"),
        ("Product, n = 2048, two processes", "ScaLAPACK",
         "blas/product.md", "n = 2048", "ScaLAPACK, float"),
        ("LU, n = 4096", "ScaLAPACK", "blas/solvers.md", "LU,", "Ratio"),
        ("Tall least squares", "ScaLAPACK", "blas/solvers.md", "Least squares", "Ratio"),
    ],
    "The runtime": [
        ("Barrier, a node on each core", "MPI",
         "runtime/speed.md", "Barrier, a node on each core", "Ratio"),
        ("Short message between processes", "MPI",
         "runtime/speed.md", "8-byte round trip", "Ratio"),
        ("Five programs, a node on each core", "MPI",
         "runtime/speed.md", "Geometric mean", "A node per core"),
        ("Five programs, 32 nodes", "MPI", "runtime/speed.md", "Geometric mean", "4×8 nodes"),
    ],
}

WIDTH, LINE = 760, 24
PEERS, LEFT, RIGHT = 276, 410, 735  # where the peers' names start, and the ends of the axis


def ratio(page: str, row: str, column: str) -> str:
    """The first number of that cell, as it is written."""
    for table in re.findall(r"(?:^\|.*\n)+", (DOC / page).read_text("utf-8"), re.MULTILINE):
        header, *lines = table.splitlines()
        names = [name.strip() for name in header.split("|")]
        for line in lines:
            if column in names and line.startswith(f"| {row}"):
                return line.split("|")[names.index(column)].split()[0]
    raise LookupError(f"{page} has no table with the row {row!r} and the column {column!r}")


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " " + style}>{escape(words)}</text>'


def draw() -> str:
    powers = [math.log2(float(ratio(*bar[2:]))) for bars in GROUPS.values() for bar in bars]
    least, most = min(powers + [0]) - 0.6, max(powers + [0]) + 0.4

    def place(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(value) - least) / (most - least)

    parts, y = [text(PEERS, 28, "Peer", 'font-weight="bold"')], 4
    for group, bars in GROUPS.items():
        y += LINE
        parts.append(text(16, y, group, 'font-weight="bold"'))
        for work, peer, *source in bars:
            y += LINE
            figure = ratio(*source)
            start, end = sorted((place(1), place(float(figure))))
            wins = float(figure) >= 1
            parts += [text(28, y, work), text(PEERS, y, peer),
                      f'<rect x="{start:.1f}" y="{y - 13}" width="{end - start:.1f}" height="17" '
                      f'fill="{"#0072b2" if wins else "#d55e00"}"/>',
                      text(end + 5, y, figure) if wins
                      else text(start - 5, y, figure, 'text-anchor="end"')]
        y += 8
    for power in range(math.ceil(least), math.floor(most) + 1):
        x = place(2.0 ** power)
        parts += [f'<path d="M{x:.1f} {y + 2 if power else 34}V{y + 8}" stroke="#222"/>',
                  text(x, y + 23, f"{2.0 ** power:g}", 'text-anchor="middle"')]
    parts += [f'<path d="M{LEFT} {y + 2}H{RIGHT}" stroke="#222"/>',
              text((LEFT + RIGHT) / 2, y + 44, "ARCH's speed ÷ the peer's; above 1, ARCH is faster",
                   'text-anchor="middle"')]
    size = f'width="{WIDTH}" height="{y + 58}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
                      'font-size="13" fill="#222">', f'<rect {size} fill="white"/>', *parts,
                      "</svg>"])


if __name__ == "__main__":
    print(draw())
