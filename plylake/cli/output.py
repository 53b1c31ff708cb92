"""What the commands print."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from plylake.api import (
        AlphaZero,
        Beliefs,
        Built,
        Calibrated,
        Estimate,
        Evaluation,
        Ingested,
        Ladder,
        Placement,
        Study,
        Trained,
    )
    from plylake.report.summaries import Summary

# A pipe has no width to fit, so nothing is folded there.
_UNLIMITED = 100_000

SCALES = {
    "agent_elo": "Elo on the agents' ladder, whose mean is 1500",
    "supplied_rating": "on the scale of the labels supplied for the agents",
    "site_rating": "on the site's scale",
    "minus_error_rate": "minus the error rate",
}


def printable(text: str) -> str:
    """One line with no control characters, so that text from a file cannot drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{ending}"


def table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, left: Sequence[int] = ()
) -> None:
    """Print text as a table. Columns align right, except those numbered in `left`."""
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        side = "left" if index in left else "right"
        drawn.add_column(Text(printable(header)), justify=side, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=_UNLIMITED)).print(drawn)


def ingested(corpus: str, counts: "Ingested") -> None:
    print(
        f"{corpus}: {counts.read:,} records read = {counts.stored:,} stored + "
        f"{counts.duplicates:,} duplicates + {counts.filtered:,} filtered + "
        f"{counts.rejected:,} rejected"
    )
    if counts.rejected:
        print(f"""  For the reasons: plylake sql "from rejects where source = '{corpus}'\"""")


def ladder(rungs: "Ladder") -> None:
    print(
        f"{rungs.name}: {rungs.agents} agents played {rungs.games:,} games. Elo runs from "
        f"{rungs.lowest:.0f} to {rungs.highest:.0f}, each ±{rungs.margin:.0f} (90%); "
        f"reliability {rungs.reliability:.2f}."
    )
    if rungs.concordance is not None:
        print(
            f"It passes the gate with a concordance of {rungs.concordance:.2f}, and climbs from "
            f"{rungs.climbs_from:,} games of self-play."
        )


def _summaries(*summaries: "Summary") -> None:
    for summary in summaries:
        print(f"\n{summary.title}")
        table(summary.headers, summary.rows)


def alphazero(result: "AlphaZero") -> None:
    from plylake.report.alphazero import openings, strength

    print(
        f"{result.name}: {len(result.agents)} AlphaZero agents reach an Elo of "
        f"{result.agents['rating'].to_numpy().max():.0f}, and the others {result.best_other:.0f}."
    )
    _summaries(strength(result.agents))
    if len(result.openings):
        _summaries(openings(result.openings))


def beliefs(result: "Beliefs") -> None:
    print(f"Trained on {result.deals:,} deals. Unseen cards placed rightly, in other deals:")
    rows = result.accuracy.drop("n_cards")
    table(
        rows.columns, ([str(n or "all"), *(f"{x:.1%}" for x in rest)] for n, *rest in rows.rows())
    )
    dropped = "It does worse than the network in use, which stays. --force replaces that."
    print("Guessing gets a third.", f"Saved to {result.path}" if result.is_kept else dropped)


def study(result: "Study") -> None:
    from plylake.report import study_tables

    for row in result.ladders.to_dicts():
        print(
            f"{row['game']}: the ladder passes the gate, and climbs from {row['climbs_from']:,} of "
            f"{row['training_games']:,} games of self-play."
        )
    _summaries(
        study_tables.density(result.density),
        *study_tables.ways(result.ways),
        study_tables.tells(result.tells),
        study_tables.accuracy(result.ladders, result.accuracy),
    )
    print(f"\nReport: {result.report}")


def evaluation(result: "Evaluation") -> None:
    from plylake.report import partners, placement, summaries

    _summaries(*summaries.checks(result.people, result.coverage), *summaries.agents(result.agents))
    _summaries(*map(partners.summary, result.partners.partition_by("source")))
    for source in result.people["source"].unique(maintain_order=True):
        _summaries(*placement.tables(vars(result), source))
    _summaries(*summaries.people(result.people))


def built(result: "Built") -> None:
    for name, bots in result.rated.items():
        print(f"Rated {bots:,} bots in {name} from their results.")
    print(
        f"Judged {result.judged:,} moves and updated the marts."
        if result.judged
        else "Rebuilt the marts."
    )


def _saved(model: "Trained | Calibrated") -> None:
    print(f"Saved to {model.path}" if model.promoted else f"Not in use, but kept as {model.path}")


def trained(model: "Trained") -> None:
    print(
        f"Trained on {model.observations:,} observations of {model.agents:,} "
        f"{'people' if model.on_people else 'agents'} in {model.ladder!r}, "
        f"read by the {model.unit}."
    )
    if model.on_people:
        print(f"Its estimates are {SCALES[model.scale]}.")
    elif model.reliability is None:
        print("Labels: as supplied, so their split-half reliability cannot be measured.")
    else:
        print(
            f"Labels: Elo from results, with a split-half reliability of {model.reliability:.2f}."
        )
    print(f"Features: {printable(', '.join(model.features))}")
    _saved(model)


def estimates(players: Sequence["Estimate"], *, features: bool) -> None:
    is_elo = all(
        player.scale in ("agent_elo", "site_rating") and player.high - player.low > 20
        for player in players
    )

    def number(rating: float) -> str:
        return f"{rating:.0f}" if is_elo else str(rating)

    columns = {
        "player": [p.player for p in players],
        "games": [str(p.games) for p in players],
        "moves": [str(p.moves) for p in players],
        "rating": [number(p.rating) for p in players],
        "90% interval": [f"{number(p.low)} to {number(p.high)}" for p in players],
        "tier": [str(p.tier) for p in players],
    }
    if not any(player.moves for player in players):
        del columns["moves"]
    table(list(columns), zip(*columns.values(), strict=True), left=[0])
    print(f"Ratings are {SCALES[players[0].scale]}. Tiers run from 1 to 6.")
    for player in players if features else ():
        print()
        values = player.features.items()
        rows_of_features = ((name, "" if x is None else f"{x:.3f}") for name, x in values)
        table((player.player, "value"), rows_of_features, left=[0])


def placements(players: Sequence["Placement"], *, explain: bool) -> None:
    headers = ["player", "moves", "results", "rating", "deviation", "Elo K", "mu", "sigma", "smurf"]
    rows = (
        [
            each.player,
            *map(str, (each.moves, each.results)),
            *(f"{value:.0f}" for value in (each.rating, each.deviation, each.elo["k"])),
            *(f"{value:.1f}" for value in each.openskill.values()),
            "yes" if each.smurf else "no",
        ]
        for each in players
    )
    table(headers, rows, left=[0])
    print(f"Ratings are {SCALES[players[0].scale]}.")
    print("Glicko-2 takes the rating and deviation, and OpenSkill takes mu and sigma.")
    for each in players if explain else ():
        share = f" {each.weak_share:.1%} of the weaker half play this well."
        print(f"\n{printable(each.player)}:{share if each.weak_share < 1 else ''}")
        print(*(f"  {printable(reason)}" for reason in each.reasons), sep="\n")


def calibrated(result: "Calibrated") -> None:
    people = (
        f"{result.players:,} {'rated' if result.rated else 'unrated'} people in {result.source!r}"
    )
    whom = people if result.source else "the agents"
    print(f"Its estimates are {SCALES[result.scale]}, by {whom}.")
    table(["seen", "90% interval"], ([str(n), f"±{x:g}"] for n, x in result.margins.items()))
    _saved(result)
