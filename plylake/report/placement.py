"""What a matchmaker gets from the estimates: tables for the terminal, and the report's sections."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product

import polars as pl

from plylake.report import charts
from plylake.report.charts import Axes, as_svg
from plylake.report.page import Chart, Section, Table, amount, at_headline, units

_SCALES = {
    "no_reading": "no estimate",
    "stated": "stated mean and spread",
    "calibrated": "calibrated",
}
_GROUPS = {
    "all": "all",
    "weakest": "weakest fifth",
    "strongest": "strongest fifth",
    "read_lowest": "lowest estimates",
    "read_highest": "highest estimates",
}
_LEARNERS = {"zero_shot": "agents only", "trees": "trees", "linear": "linear model"}
_RUNS = {"both": "play and results", "results": "results alone", "reading": "play alone"}
_WORDS = {
    "labels": (
        "What the agents are worth",
        "The other two models saw only people, with their think times.",
    ),
    "intervals": (
        "Intervals on the site's scale",
        "Means over 200 splits. An estimate is drawn towards the middle, so the truly weakest and "
        "strongest fall outside more often. The last two columns go by what a matchmaker can see.",
    ),
    "smurfs": ("The smurf flag", "The strongest players stand in for smurfs."),
    "launch": (
        "A launch, replayed",
        "The real games in their order, with nobody rated at the start. Results alone are the "
        "best of four systems after each game. Games saved are the further games that they need to "
        "rank as well. Log loss is of the forecast.",
    ),
}
MOST_TICKS = 25
GAMES_SHOWN = (1, 2, 3, 5, 10, 20, 30)


def _whose(rows: pl.DataFrame) -> str:
    return f"{rows['source'][0]!r} at {amount(rows)}"


def _intervals(scores: pl.DataFrame) -> Table:
    cells = []
    for (method, words), (group, header) in product(_SCALES.items(), _GROUPS.items()):
        for row in scores.filter(method=method, players=group).to_dicts():
            if group == "all":
                width = format(row["width"], ".0f" if row["width"] >= 100 else ".3g")
                cells += [(words, "rated people", str(row["n_rated"])), (words, "width", width)]
            cells.append((words, header, f"{row['coverage']:.1%}"))
    inside = "their width, and the share of held-out people inside"
    return Table.pivot(f"90% intervals in {_whose(scores)}: {inside}.", "scale from", cells)


def _smurfs(scores: pl.DataFrame) -> Table:
    return Table(
        f"The smurf flag in {_whose(scores)}, set on {scores['n_rated'][0]:,} other people.",
        ["rate asked for", "weaker half flagged", "strongest fifth flagged"],
        [
            [f"{rate:.0%}", f"{weak:.1%}", f"{strong:.1%}"]
            for rate, weak, strong in scores["rate", "weak_flagged", "strong_flagged"].rows()
        ],
    )


def _agents_worth(scores: pl.DataFrame) -> str:
    worth, most = scores["worth_players"][0], scores["n_players"][-1]
    return f"more than {most:,}" if worth is None else f"about {worth:,.0f}"


def _games_worth(scores: pl.DataFrame, method: str, played: int, less: int) -> str:
    games = scores.filter(method=method, n_moves=played)["worth_games"][0]
    return f"over {max(scores['n_moves']) - less}" if games is None else f"{games - less:z.1f}"


def _conclusion(name: str, rows: pl.DataFrame) -> str:
    if name == "labels":
        return f"Training on agents is as good as training on {_agents_worth(rows)} rated people."
    games = _games_worth(rows, "reading", 1, 0)
    return f"The play in one game ranks people as well as the results of {games} games."


def _labels(scores: pl.DataFrame) -> Table:
    (zero_shot, *trained), many = scores.to_dicts(), _agents_worth(scores)
    return Table.pivot(
        f"ρ in {_whose(scores)} by the rated people trained on. Zero-shot gives "
        f"{zero_shot['rho']:.3f}, so the agents are worth {many} rated people.",
        "people",
        ((_LEARNERS[x["method"]], f"{x['n_players']:,}", f"{x['rho']:z.3f}") for x in trained),
    )


def _launch(scores: pl.DataFrame) -> Table:
    cells = {(row["method"], row["n_moves"]): row for row in scores.to_dicts()}
    length, worth = max(scores["n_moves"]), partial(_games_worth, scores)
    return Table(
        f"A launch of {scores['source'][0]!r}: ρ among the "
        f"{scores['n_players'][0]:,} rated people who reach {length} games. The play in one game "
        f"is worth {worth('reading', 1, 0)} games of results.",
        [units(scores), *_RUNS.values(), "games saved", "log loss, with / without"],
        [
            [
                str(played),
                *(f"{cells[method, played]['rho']:z.3f}" for method in _RUNS),
                worth("both", played, played) if played < length else "",
                " / ".join(f"{cells[run, played]['log_loss']:.3f}" for run in ("both", "results")),
            ]
            for played in GAMES_SHOWN
            if played <= length
        ],
    )


_TABLES = {"labels": _labels, "intervals": _intervals, "smurfs": _smurfs, "launch": _launch}


@as_svg
def _chart(name: str, rows: pl.DataFrame) -> list[Axes]:
    [axes], x, title, labels = charts.panels(), "n_moves", "Games played", _RUNS
    if name == "labels":
        x, title, labels = "n_players", "Rated people trained on", _LEARNERS
        level = rows[1:].with_columns(method=pl.lit("zero_shot"), rho=rows["rho"][0]).unique(x)
        rows = pl.concat([level, rows[1:]])
    charts.lines(axes, rows, x, "rho", "method", labels)
    counts = rows[x].unique().sort()
    counts = counts.gather_every(len(counts) // MOST_TICKS + 1)
    charts.ticks(axes, counts, title, log=name == "labels")
    charts.from_zero(axes, charts.RHO)
    return charts.legend([axes])


def _parts(results: Mapping[str, pl.DataFrame], source: str) -> Iterator[tuple[str, pl.DataFrame]]:
    for name in _TABLES:
        if len(rows := results[name].filter(source=source)):
            yield name, rows if name == "launch" else at_headline(rows)


def tables(results: Mapping[str, pl.DataFrame], source: str) -> Iterator[Table]:
    """From one game's result tables, by their names."""
    return (_TABLES[name](rows) for name, rows in _parts(results, source))


def sections(results: Mapping[str, pl.DataFrame], source: str) -> Iterator[Section]:
    for name, rows in _parts(results, source):
        title, text = _WORDS[name]
        chart = Chart(_conclusion(name, rows), _chart(name, rows)) if "rho" in rows else None
        yield Section(f"{title} in “{source}”", text, chart, [_TABLES[name](rows)])
