"""The judges that search further than the fast one, with its weights."""

from dataclasses import replace
from functools import cache

from plylake.judges.finding import from_weights
from plylake.judges.patterns import PatternJudge
from plylake.rules.interface import Game


@cache
def _further(game: Game, name: str, exact_from: int) -> PatternJudge:
    fast = from_weights(game)
    assert isinstance(fast, PatternJudge)
    return replace(fast, name=name, depth=7, exact_from=exact_from, margin=4)


def strong(game: Game) -> PatternJudge:
    return _further(game, "strong", exact_from=12)


def deep(game: Game) -> PatternJudge:
    return _further(game, "deep", exact_from=18)
