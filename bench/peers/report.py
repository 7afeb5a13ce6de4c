"""Runs every comparison of docs/performance.md, prints its table and draws its chart."""
import math
import statistics
import sys
from pathlib import Path

import compare
from compare import Times, summarise

ALL = "8 1024 65536 1048576 16777216 134217728".split()
SHORT = ["--sizes", *ALL[:-1]]
LABELS = dict(zip(map(int, ALL), ["8 B", "1 KiB", "64 KiB", "1 MiB", "16 MiB", "128 MiB"]))
ROWS = [
    ("allreduce", []),
    ("allreduce --plain", SHORT),
    ("allreduce --buffers heap", SHORT),
    ("allreduce --buffers shared", SHORT),
    ("allgather", SHORT),
    ("reducescatter", SHORT),
    ("broadcast", SHORT),
    ("alltoall", SHORT),
    ("pingpong", SHORT),
    ("allreduce --ranks 4", SHORT),
    ("allreduce --path ucx", SHORT),
    ("allreduce --path tcp", SHORT),
]
Results = dict[str, dict[int, Times]]


def measure(name: str, extra: list[str], rounds: str) -> dict[int, Times]:
    print(name, file=sys.stderr)
    times = compare.measure(compare.parse([*name.split(), *extra, "--rounds", rounds]))
    return {size: summarise(by_contender) for size, by_contender in times.items()}


def row(name: str, sizes: dict[int, Times]) -> str:
    cells = [f"{sizes[s].speed_up:.2f}" if s in sizes else "" for s in LABELS]
    mean = statistics.geometric_mean(times.speed_up for times in sizes.values())
    return f"| `{name}` | {' | '.join(cells)} | {mean:.2f} |"


def chart(results: Results) -> str:
    """Draws a bar for each size of each row: up from 1 for a win, down for a loss."""
    left, step, height = 190, 88, 46
    parts = [f'<text x="{left + step * i + 16}" y="20">{label}</text>' for i, label in enumerate(LABELS.values())]
    for line, (name, sizes) in enumerate(results.items()):
        level = 62 + height * line
        parts.append(f'<text x="10" y="{level + 4}">{name}</text>')
        parts.append(f'<path d="M{left} {level}h{step * len(LABELS)}" stroke="#bbb"/>')
        for column, size in enumerate(LABELS):
            if size in sizes:
                ratio = sizes[size].speed_up
                rise = max(-18.0, min(26.0, 26 * math.log2(ratio)))
                x = left + step * column + 16
                colour = "#2a7ab0" if ratio >= 1 else "#d0602a"
                parts.append(f'<path d="M{x} {level}v{-rise:.1f}h24V{level}z" fill="{colour}"/>')
                parts.append(f'<text x="{x + 28}" y="{level - 4}">{ratio:.2f}</text>')
    size = f'width="{left + step * len(LABELS) + 10}" height="{46 + height * len(results)}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])


def main(svg: str, rounds: str = "9") -> None:
    results: Results = {}
    print(f"| Arguments | {' | '.join(LABELS.values())} | Mean |\n{'|---' * (len(LABELS) + 2)}|")
    for name, extra in ROWS:
        results[name] = measure(name, extra, rounds)
        print(row(name, results[name]), flush=True)
    for who, index in (("JCCL", 0), ("The fastest peer", 1)):
        print(f"| {who} | {' | '.join(f'{results[ROWS[0][0]][s][index]:.6g}' for s in LABELS)} |")
    Path(svg).write_text(chart(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
