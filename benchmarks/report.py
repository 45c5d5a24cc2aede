"""One table of all the servers' figures, with Perdure's ratio to the best peer."""

from dataclasses import dataclass

from benchmarks.load import Json
from benchmarks.measures import WORKLOADS
from benchmarks.servers import PEERS


@dataclass(frozen=True)
class Row:
    title: str
    path: str  # Where the figure is in a server's results.
    better: str | None = None  # "lower" or "higher", where a ratio means something.


ROWS = [
    *(Row(f"CPU per run, {kind} (ms)", f"{kind}.cpu_ms_per_run", "lower") for kind in WORKLOADS),
    Row("CPU per background run (ms)", "background_ms"),
    Row("CPU while idle (% of a core)", "idle_percent"),
    Row("Events per paced run", "paced.events_per_run"),
    Row("Lag of a paced token, 99th percentile (ms)", "paced.token_lag_ms.p99"),
    Row("Paced streams held", "streams.clients", "higher"),
    Row("Delay to the first text, median (ms)", "latency.first_text_ms.p50", "lower"),
    Row("Memory, idle (MB)", "idle_mb", "lower"),
    Row("Memory per open stream (KB)", "streams.kb_each", "lower"),
    *(Row(f"Statements per run, {kind}", f"storage.{kind}.statements") for kind in WORKLOADS),
    *(Row(f"WAL per run, {kind} (KB)", f"storage.{kind}.wal_kb") for kind in WORKLOADS),
    Row("Server ready (s)", "startup.ready_s"),
    Row("`perdure --help` (s)", "startup.help_s"),
]


def table(results: dict[str, Json]) -> str:
    """Markdown. A ratio above 1 is in Perdure's favour."""
    lines = [["Measure", *results, "Against the best peer"]]
    for row in ROWS:
        figures = {name: _figure(found, row.path) for name, found in results.items()}
        if any(figure is not None for figure in figures.values()):
            lines.append([row.title, *map(_shown, figures.values()), _ratio(row, figures)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _figure(found: Json, path: str) -> float | None:
    for key in path.split("."):
        if (found := found.get(key)) is None:
            break
    return found


def _shown(figure: float | None) -> str:
    return "" if figure is None else f"{figure:.0f}" if figure >= 100 else f"{figure:.3g}"


def _ratio(row: Row, figures: dict[str, float | None]) -> str:
    ours = figures.get("perdure")
    peers = [value for name, value in figures.items() if name in PEERS and value is not None]
    if not (row.better and ours is not None and peers):
        return ""
    above, below = (min(peers), ours) if row.better == "lower" else (ours, max(peers))
    return f"{above / below:.1f}x" if below > 0 else ""
