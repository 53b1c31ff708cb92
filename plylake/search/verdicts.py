"""From a value for every legal move to the facts about the one that was played."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from plylake.games.engine import Options
from plylake.search.cases import Cases
from plylake.support.parallel import one_blas_thread, ordered_map, slices

MOVES_PER_TASK = 500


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


def _verdicts(valued: Valued, played: np.ndarray) -> Verdicts:
    options, values, is_exact = valued
    chosen, best = options.first(options.actions == played[options.position]), options.best(values)
    losses = values[best][options.position] - values
    return Verdicts(
        best_action=np.where(losses[chosen] == 0, played, options.actions[best]),
        best_value=values[best],
        loss=losses[chosen],
        average_loss=options.total(losses) / options.counts,
        n_better=options.total(values > values[chosen][options.position]),
        is_exact=is_exact,
    )


class ValuingJudge(ABC):
    """A judge that values every legal move itself."""

    telemetry: ClassVar[tuple[str, ...]] = ()  # it needs nothing that a source states

    @abstractmethod
    def value(self, positions: np.ndarray) -> Valued: ...

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        """A column for each fact of the wanted moves."""
        wanted = cases.wanted
        return self.verdicts(cases.positions[wanted], cases.played[wanted], advance)._asdict()

    def verdicts(
        self,
        positions: np.ndarray,
        played: np.ndarray,
        advance: Callable[[int], None] = lambda _: None,
    ) -> Verdicts:
        """Judge each move. The positions and their actions must come from a replay."""
        types = (np.int64, np.float32, np.float32, np.float32, np.int16, np.bool_)
        out = Verdicts(*(np.empty(len(positions), kind) for kind in types))

        def judge(part: slice) -> int:
            found = _verdicts(self.value(positions[part]), played[part])
            for column, values in zip(out, found, strict=True):
                column[part] = values
            return part.stop - part.start

        with one_blas_thread():
            for done in ordered_map(judge, slices(len(positions), MOVES_PER_TASK)):
                advance(done)
        return out
