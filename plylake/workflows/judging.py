"""Turn moves into facts. `build` and `estimate` both come through here."""

from collections.abc import Callable

import polars as pl

from plylake.games.facts import rule_facts
from plylake.search.judge import Judge
from plylake.workflows.tables import described, replay_stored


def facts_of(
    judge: Judge, moves: pl.DataFrame, advance: Callable[[int], None] = lambda _: None
) -> pl.DataFrame:
    """The facts of the rows marked `wanted`. `moves` holds games from ply 0, in order."""
    game, wanted = judge.game, moves["wanted"].to_numpy()
    positions = replay_stored(game, moves)[wanted]
    played = moves["action"].to_numpy()[wanted]
    facts = (
        moves.filter("wanted")
        .select("game_id", "ply", judge=pl.lit(judge.version))
        .with_columns(
            **rule_facts(game, positions, played),
            **judge.verdicts(positions, played, advance)._asdict(),
        )
    )
    return facts.with_columns(best_move=described(facts["best_action"], game.notation))
