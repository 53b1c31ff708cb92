"""The evaluation as tables of text, the same in the terminal and in the report."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from plylake.warehouse.results import headline

SPLITS = {"opponent": "by opponent", "agent": "new agents", "family": "new family"}
LABELS = {
    "stated": "",
    "later_results": ", each rated from the results of later games",
    "other_matches": ", each rated by their error rate in other matches",
}
ALSO_SHOWN = {"move": (5, 20, 60), "game": (1, 10)}  # beside the headline
_COMPARED = ["players", "zero-shot", "best single feature", "trained on people"]


@dataclass(frozen=True)
class Summary:
    title: str
    headers: list[str]
    rows: list[list[str]]


def units(rows: pl.DataFrame) -> str:
    """What N counts: moves, or games."""
    return f"{rows['unit'][0]}s"


def amount(rows: pl.DataFrame, n_moves: int) -> str:
    return f"{n_moves} {rows['unit'][0] if n_moves == 1 else units(rows)}"


def splits_in(scores: pl.DataFrame) -> dict[str, str]:
    return {split: label for split, label in SPLITS.items() if split in scores["split"]}


def _by(scores: pl.DataFrame, column: str) -> Iterator[tuple[int, dict[str, dict[str, Any]]]]:
    """For each N, its rows by their value in `column`."""
    for rows in scores.sort("n_moves", maintain_order=True).partition_by("n_moves"):
        yield rows["n_moves"][0], {row[column]: row for row in rows.to_dicts()}


def _rho(score: dict[str, Any] | None) -> str:
    return f"{score['rho']:z.3f}" if score else "n/a"


def _rho_between(score: dict[str, Any] | None) -> str:
    return f"{_rho(score)} ({score['low']:z.2f} to {score['high']:z.2f})" if score else "n/a"


def _compared(by_method: dict[str, dict[str, Any]]) -> list[str]:
    return [
        f"{by_method['zero_shot']['n_players']:,}",
        _rho_between(by_method["zero_shot"]),
        _rho_between(by_method["best_feature"]),
        _rho_between(by_method.get("trained_on_people")),
    ]


def agents(scores: pl.DataFrame) -> Iterator[Summary]:
    for ladder in scores.partition_by("source"):
        splits = splits_in(ladder)
        yield Summary(
            f"Agents in {ladder['source'][0]!r}: tier exactly right / within one, under each "
            "split. The last four columns are for new agents. An estimate's tier follows its "
            "rating, and the likeliest is that of a classifier.",
            [units(ladder), *splits.values(), "likeliest", "ρ", "best feature", "in interval"],
            [
                [
                    str(n_moves),
                    *(f"{row[s]['accuracy']:.0%} / {row[s]['within_one']:.0%}" for s in splits),
                    "" if (x := row["agent"]["likeliest_accuracy"]) is None else f"{x:.0%}",
                    _rho(row["agent"]),
                    f"{row['agent']['best_feature_rho']:.3f}",
                    f"{row['agent']['interval_coverage']:.0%}",
                ]
                for n_moves, row in _by(ladder, "split")
            ],
        )


def _who(scores: pl.DataFrame) -> str:
    first = scores.sort("n_seats").row(-1, named=True)
    dates = "".join(f" {end} {first[end]}" for end in ("since", "until") if first[end])
    people = f"{first['n_players']:,} rated people in {first['n_seats']:,} seats"
    return f"{people} of {first['source']!r}{dates}{LABELS[first['label']]}"


def _parts(scores: pl.DataFrame) -> list[pl.DataFrame]:
    return scores.filter(player_games="all").partition_by("game", "source", "unit")


def _least_covered(shares: pl.DataFrame) -> str:
    name, share = (
        shares.filter(pl.col("feature") != "all")
        .sort("share_inside", "feature")["feature", "share_inside"]
        .row(0)
    )
    return f"{name} ({share:.0%})" if share < 0.995 else ""


def checks(scores: pl.DataFrame, coverage: pl.DataFrame) -> Iterator[Summary]:
    for part in _parts(scores):
        covered = coverage.filter(source=part["source"][0], unit=part["unit"][0])
        yield Summary(
            f"Checks on {part['source'][0]}: people whose features all lie in the agents' range, "
            "and ρ after training on shuffled labels.",
            [units(part), "in range", "least so", "shuffled labels", "best single feature"],
            [
                [
                    str(n),
                    f"{covered.filter(n_moves=n, feature='all')['share_inside'][0]:.0%}",
                    _least_covered(covered.filter(n_moves=n)),
                    _rho(row.get("shuffled_labels")),
                    row["best_feature"]["feature"],
                ]
                for n, row in _by(part, "method")
            ],
        )


def people(scores: pl.DataFrame) -> Iterator[Summary]:
    for part in _parts(scores):
        yield Summary(
            f"Spearman's ρ between estimate and rating, with 95% intervals, for {_who(part)}.",
            [units(part), *_COMPARED],
            [[str(n), *_compared(row)] for n, row in _by(part, "method")],
        )


def _verdict(by_method: dict[str, dict[str, Any]]) -> str:
    lead = by_method["lead_over_best_feature"]
    if by_method["zero_shot"]["low"] <= 0:
        return "no transfer"
    return "ahead" if lead["low"] > 0 else "behind" if lead["high"] < 0 else "level"


def transfer(scores: pl.DataFrame, coverage: pl.DataFrame) -> Summary:
    """Every game's people in one table."""
    rows = []
    for part in _parts(scores):
        where = part.select("game", "source", "unit").row(0, named=True)
        shown = {
            *ALSO_SHOWN[where["unit"]],
            headline(where["game"], where["unit"], part["n_moves"]),
        }
        for n, row in _by(part.filter(pl.col("n_moves").is_in(shown)), "method"):
            inside = coverage.filter(**where, n_moves=n, feature="all")["share_inside"][0]
            who = dict.fromkeys(where[key].replace("_", " ") for key in ("game", "source"))
            rows.append(
                [", ".join(who), amount(part, n), f"{inside:.0%}", *_compared(row), _verdict(row)]
            )
    return Summary(
        "Spearman's ρ between estimate and rating, with 95% intervals over players.",
        ["game", "seen", "in range", *_COMPARED, "zero-shot against the feature"],
        rows,
    )


def people_by_activity(scores: pl.DataFrame, n_moves: int) -> Summary:
    groups = scores.filter(n_moves=n_moves).partition_by("player_games")
    return Summary(
        f"ρ at {amount(scores, n_moves)}, by how many scored games a player has.",
        ["games", *_COMPARED],
        [
            [row["zero_shot"]["player_games"], *_compared(row)]
            for group in groups
            for _, row in _by(group, "method")
        ],
    )


def contents(sources: pl.DataFrame) -> Summary:
    return Summary(
        "Players include agents.",
        ["game", "source", "games", "players", "agents"],
        [[*row[:2], *(f"{n:,}" for n in row[2:])] for row in sources.iter_rows()],
    )
