"""The judge that looks a roll ahead, with a network that was trained for longer."""

from plylake.judges.finding import from_weights
from plylake.judges.protocol import Judge
from plylake.rules.interface import Game


def strong(game: Game) -> Judge:
    return from_weights(game, "judge-strong.npz")
