"""The evaluation as tables of text, the same in the terminal and in the report."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

SPLITS = {"opponent": "by opponent", "agent": "new agents", "family": "new family"}
_COMPARED = ["players", "zero-shot (95%)", "best single feature", "trained on people"]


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
        _rho(by_method["best_feature"]),
        _rho(by_method.get("trained_on_people")),
    ]


def agents(scores: pl.DataFrame) -> Iterator[Summary]:
    for ladder in scores.partition_by("source"):
        splits = splits_in(ladder)
        yield Summary(
            f"Agents in {ladder['source'][0]!r}: tier exactly right / within one, under each "
            "split. The last three columns are for new agents.",
            [units(ladder), *splits.values(), "ρ", "best feature", "in interval"],
            [
                [
                    str(n_moves),
                    *(f"{row[s]['accuracy']:.0%} / {row[s]['within_one']:.0%}" for s in splits),
                    _rho(row["agent"]),
                    f"{row['agent']['best_feature_rho']:.3f}",
                    f"{row['agent']['interval_coverage']:.0%}",
                ]
                for n_moves, row in _by(ladder, "split")
            ],
        )


def _who(scores: pl.DataFrame) -> str:
    first = scores.row(0, named=True)
    dates = "".join(f" {end} {first[end]}" for end in ("since", "until") if first[end])
    people = f"{first['n_players']:,} rated people in {first['n_seats']:,} seats"
    fitted = "" if first["label"] == "stated" else ", each rated from the results of later games"
    return f"{people} of {first['source']!r}{dates}{fitted}"


def people(scores: pl.DataFrame, coverage: pl.DataFrame) -> Iterator[Summary]:
    """For each source: the checks, then the headline."""
    for source in scores.filter(player_games="all").partition_by("source"):
        covered = coverage.filter(source=source["source"][0], feature="all")
        inside = dict(covered.select("n_moves", "share_inside").iter_rows())
        budgets = list(_by(source, "method"))
        yield Summary(
            f"Checks on {source['source'][0]}: people whose features all lie in the agents' range, "
            "and ρ after training on shuffled labels.",
            [units(source), "in range", "shuffled labels", "best single feature"],
            [
                [
                    str(n),
                    f"{inside[n]:.0%}",
                    _rho(row.get("shuffled_labels")),
                    row["best_feature"]["feature"],
                ]
                for n, row in budgets
            ],
        )
        yield Summary(
            f"Spearman's ρ between estimate and rating for {_who(source)}.",
            [units(source), *_COMPARED],
            [[str(n), *_compared(row)] for n, row in budgets],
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
