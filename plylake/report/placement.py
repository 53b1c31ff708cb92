"""What a matchmaker gets from the readings: tables for the terminal, and the report's sections."""

from collections.abc import Iterator, Mapping

import polars as pl

from plylake.report import charts
from plylake.report.page import Section
from plylake.report.summaries import Summary, amount, units
from plylake.warehouse.results import headline

_WAYS = {"no_reading": "no reading", "stated": "stated mean and spread", "calibrated": "calibrated"}
_GROUPS = {
    "all": "all",
    "weakest": "weakest fifth",
    "strongest": "strongest fifth",
    "read_lowest": "fifth read lowest",
    "read_highest": "fifth read highest",
}
_LEARNERS = {"zero_shot": "zero-shot", "trees": "trees", "linear": "linear model"}
_RUNS = {"both": "reading and results", "results": "results alone", "reading": "reading alone"}
_WORDS = {
    "labels": (
        "What the agents are worth",
        "The other two models saw only people, with their think times and opening popularity.",
    ),
    "intervals": (
        "Intervals on the site's scale",
        "Means over 200 splits. An estimate is drawn towards the middle, so the truly weakest and "
        "strongest fall outside more often. The last two columns go by what a matchmaker can see.",
    ),
    "smurfs": ("The smurf flag", "The strongest players stand in for smurfs."),
    "launch": (
        "A launch, replayed",
        "The real games in their order, with everybody starting at 1500 ± 350. Games saved are the "
        "further games that results alone need to rank as well. Log loss is of the forecast.",
    ),
}
GAMES_SHOWN = (1, 2, 3, 5, 10, 20)


def _at_headline(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.filter(unit=rows["unit"].min())  # games, where there are both
    return rows.filter(n_moves=headline(rows["game"][0], rows["unit"][0], rows["n_moves"]))


def _whose(rows: pl.DataFrame) -> str:
    return f"{rows['source'][0]!r} at {amount(rows, rows['n_moves'][0])}"


def _size(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _intervals(scores: pl.DataFrame) -> Summary:
    cells = {(row["method"], row["players"]): row for row in scores.to_dicts()}
    return Summary(
        f"90% intervals in {_whose(scores)}: their width, and the share of held-out people inside.",
        ["scale from", "rated people", "width", *_GROUPS.values()],
        [
            [
                words,
                str(cells[way, "all"]["n_rated"]),
                _size(cells[way, "all"]["width"]),
                *(f"{cells[way, group]['coverage']:.1%}" for group in _GROUPS),
            ]
            for way, words in _WAYS.items()
            if (way, "all") in cells
        ],
    )


def _smurfs(scores: pl.DataFrame) -> Summary:
    return Summary(
        f"The smurf flag in {_whose(scores)}, set on {scores['n_rated'][0]:,} other people.",
        ["rate asked for", "weaker half flagged", "strongest fifth flagged"],
        [
            [f"{rate:.0%}", f"{weak:.1%}", f"{strong:.1%}"]
            for rate, weak, strong in scores["rate", "weak_flagged", "strong_flagged"].rows()
        ],
    )


def _labels(scores: pl.DataFrame) -> Summary:
    zero_shot, trained = scores.row(0, named=True), scores.filter(pl.col("n_players") > 0)
    sizes = trained["n_players"].unique().sort().to_list()
    worth = zero_shot["worth_players"]
    many = f"more than {sizes[-1]:,}" if worth is None else f"about {worth:,.0f}"
    return Summary(
        f"ρ in {_whose(scores)} by the rated people trained on. Zero-shot gives "
        f"{zero_shot['rho']:.3f}, so the agents are worth {many} rated people.",
        ["people", *(f"{size:,}" for size in sizes)],
        [
            [_LEARNERS[rows["method"][0]], *(f"{rho:z.3f}" for rho in rows["rho"])]
            for rows in trained.partition_by("method")
        ],
    )


def _launch(scores: pl.DataFrame) -> Summary:
    cells = {(row["method"], row["n_moves"]): row for row in scores.to_dicts()}
    horizon = max(scores["n_moves"])

    def worth(method: str, played: int, less: int) -> str:
        games = cells[method, played]["worth_games"]
        return f"over {horizon - less}" if games is None else f"{games - less:z.1f}"

    return Summary(
        f"A launch of {scores['source'][0]!r} under Glicko-2: ρ among the "
        f"{scores['n_players'][0]:,} rated people who reach {horizon} games. One game read is "
        f"worth {worth('reading', 1, 0)} games of results.",
        [units(scores), *_RUNS.values(), "games saved", "log loss, with / without"],
        [
            [
                str(played),
                *(f"{cells[method, played]['rho']:z.3f}" for method in _RUNS),
                worth("both", played, played) if played < horizon else "",
                " / ".join(f"{cells[run, played]['log_loss']:.3f}" for run in ("both", "results")),
            ]
            for played in GAMES_SHOWN
            if played <= horizon
        ],
    )


_TABLES = {"labels": _labels, "intervals": _intervals, "smurfs": _smurfs, "launch": _launch}


def _chart(name: str, rows: pl.DataFrame) -> str:
    if name == "launch":
        return charts.curves(rows, "n_moves", "Games played", _RUNS)
    if name != "labels":
        return ""
    trained = rows.filter(pl.col("n_players") > 0).select("n_players", "method", "rho")
    level = trained.with_columns(method=pl.lit("zero_shot"), rho=rows["rho"][0]).unique()
    curves = pl.concat([level, trained])
    return charts.curves(curves, "n_players", "Rated people trained on", _LEARNERS, log=True)


def _parts(results: Mapping[str, pl.DataFrame], source: str) -> Iterator[tuple[str, pl.DataFrame]]:
    for name in _TABLES:
        if len(rows := results[name].filter(source=source)):
            yield name, rows if name == "launch" else _at_headline(rows)


def tables(results: Mapping[str, pl.DataFrame], source: str) -> Iterator[Summary]:
    """From one game's result tables, by their names."""
    return (_TABLES[name](rows) for name, rows in _parts(results, source))


def sections(results: Mapping[str, pl.DataFrame], source: str) -> Iterator[Section]:
    for name, rows in _parts(results, source):
        title, text = _WORDS[name]
        yield Section(f"{title} in “{source}”", text, _chart(name, rows), [_TABLES[name](rows)])
