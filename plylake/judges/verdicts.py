"""From a value for every legal move to the facts about the one that was played."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from plylake.judges.memo import as_bytes
from plylake.judges.protocol import Cases, Judge
from plylake.rules.engine import Options
from plylake.rules.interface import Game
from plylake.support.parallel import one_blas_thread, ordered_map, slices

REVISION = 2  # goes up with any change here that could change a fact
POSITIONS_PER_TASK = 200

# Three policies choose by softmax, at these multiples of the game's `small_loss`. The weak one goes
# by a glance, or if the judge has none, is only noisier.
STRONG, MIDDLE, GLANCING, WEAK = 1, 3, 2, 9
LAPSES = 0.01  # each also moves at random this often, so that no move is impossible


class Valued(NamedTuple):
    options: Options
    values: np.ndarray  # [option] for the mover
    is_exact: np.ndarray  # [position]


class Verdicts(NamedTuple):
    """A column for each fact that the judge gives."""

    best_action: np.ndarray
    best_value: np.ndarray
    loss: np.ndarray
    average_loss: np.ndarray
    n_better: np.ndarray
    is_exact: np.ndarray
    expected_loss: np.ndarray
    weak_likelihood: np.ndarray
    middle_likelihood: np.ndarray
    strong_likelihood: np.ndarray


def _distinct(game: Game, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct positions, and each given one's place among them."""
    if game.adapter and game.state.hasobject:
        whole = game.adapter.keys(positions)
    else:
        whole = as_bytes(positions)
    _, first, place = np.unique(whole, return_index=True, return_inverse=True)
    return positions[first], place


def _policy(options: Options, values: np.ndarray, temperature: float) -> np.ndarray:
    """[option] The chance that it is played."""
    odds = np.exp((values - values[options.best(values)][options.position]) / temperature)
    shares = odds / options.total(odds)[options.position]
    return np.asarray((1 - LAPSES) * shares + LAPSES / options.counts[options.position])


def _verdicts(
    valued: Valued,
    glanced: np.ndarray | None,
    small_loss: float,
    rows: np.ndarray,
    played: np.ndarray,
) -> Verdicts:
    """`rows` gives each move's position among those valued."""
    options, option = valued.options.of(rows)
    values = valued.values[option]
    chosen, best = options.first(options.actions == played[options.position]), options.best(values)
    losses = values[best][options.position] - values
    middle = _policy(options, values, MIDDLE * small_loss)
    weak = (
        (values, WEAK * small_loss) if glanced is None else (glanced[option], GLANCING * small_loss)
    )
    return Verdicts(
        best_action=np.where(losses[chosen] == 0, played, options.actions[best]),
        best_value=values[best],
        loss=losses[chosen],
        average_loss=options.total(losses) / options.counts,
        n_better=options.total(values > values[chosen][options.position]),
        is_exact=valued.is_exact[rows],
        # Half precision is plenty for these, and they are stored for every move.
        expected_loss=options.total(middle * losses).astype(np.float16),
        weak_likelihood=_policy(options, *weak)[chosen].astype(np.float16),
        middle_likelihood=middle[chosen].astype(np.float16),
        strong_likelihood=_policy(options, values, STRONG * small_loss)[chosen].astype(np.float16),
    )


class ValuingJudge(Judge):
    """A judge that values every legal move itself."""

    @property
    def method(self) -> str:
        """How it finds its values, for people."""
        return "the judge"

    @abstractmethod
    def value(self, positions: np.ndarray) -> Valued: ...

    def glance(self, positions: np.ndarray) -> np.ndarray | None:
        """[option] What it is worth with no search, if `value` does search."""
        return None

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        wanted = cases.wanted
        return self.verdicts(cases.positions[wanted], cases.played[wanted], advance)._asdict()

    def verdicts(
        self,
        positions: np.ndarray,
        played: np.ndarray,
        advance: Callable[[int], None] = lambda _: None,
    ) -> Verdicts:
        """Judge each move. The positions and their actions must come from a replay."""
        types = {"best_action": np.int64, "n_better": np.int16, "is_exact": np.bool_}
        out = Verdicts(*(np.empty(len(played), types.get(n, np.float32)) for n in Verdicts._fields))
        # People repeat their openings, and a position is valued only once.
        distinct, place = _distinct(self.game, positions)
        order = np.argsort(place, kind="stable")
        in_order = place[order]

        def judge(part: slice) -> int:
            moves = order[slice(*np.searchsorted(in_order, [part.start, part.stop]))]
            valued, glanced = self.value(distinct[part]), self.glance(distinct[part])
            rows = place[moves] - part.start
            found = _verdicts(valued, glanced, self.game.small_loss, rows, played[moves])
            for column, values in zip(out, found, strict=True):
                column[moves] = values
            return len(moves)

        with one_blas_thread():
            for done in ordered_map(judge, slices(len(distinct), POSITIONS_PER_TASK)):
                advance(done)
        return out
