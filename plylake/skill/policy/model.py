"""A fitted policy, and the facts that it gives of moves."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from plylake.rules.registry import get_game
from plylake.skill.policy.logit import Choices, log_likelihoods
from plylake.skill.policy.names import NamedMoves, plain_name
from plylake.skill.policy.traits import (
    REVISION,
    Describer,
    LegalMoves,
    Replayed,
    crossed,
    scrambled,
)
from plylake.support.errors import PlylakeError
from plylake.warehouse.schema import TABLES

STEP = 1 / 256  # weights are kept as whole numbers of it, which pack well
FACTS = ("weak_log_likelihood", "middle_log_likelihood", "strong_log_likelihood")
MOVES_PER_TASK = 4000
TELLING_PLIES = 20  # shorter games are often played again, move for move
NO_FACTS = pl.DataFrame(TABLES["policy_facts"].schema.empty_table())


def describer(game: str, names: tuple[str, ...]) -> Describer:
    return NamedMoves(names) if names else LegalMoves(get_game(game))


def marks_of(moves: pl.DataFrame, names: tuple[str, ...]) -> np.ndarray:
    """[move] A digest of its whole game. That of a long game is the same in any lake."""
    played = pl.col("action")
    if names:
        played = plain_name(pl.col("notation")).replace_strict(names, range(len(names)), default=-1)
    plies, numbers = moves.select("ply", played.fill_null(-1)).cast(pl.Int64).to_numpy().T
    own = moves.select("game_id", mark=(scrambled(crossed(numbers, plies)) >> 32).astype(np.int64))
    mark = pl.when(pl.len() >= TELLING_PLIES).then(pl.sum("mark")).otherwise(pl.first("game_id"))
    return own.select(mark.over("game_id")).to_series().to_numpy().astype(np.uint32)


def _columns(table: np.ndarray, choices: Choices, lanes: np.ndarray) -> dict[str, np.ndarray]:
    values = log_likelihoods(table, choices, lanes) if len(lanes) else np.empty((3, 0), np.float32)
    return dict(zip(FACTS, values, strict=True))


def facts_by(
    table: np.ndarray, describing: Describer, version: str, moves: pl.DataFrame
) -> pl.DataFrame:
    """Of the `wanted` moves that were a choice, each by the policy in its `lane`."""
    rows, choices = describing.choices(moves, len(table))
    columns = _columns(table, choices, moves["lane"].to_numpy()[rows])
    return moves["game_id", "ply"][rows].with_columns(policy=pl.lit(version), **columns)


@dataclass(frozen=True)
class Policy:
    game: str
    version: str  # a digest of all that it was learnt from
    names: tuple[str, ...] = field(compare=False)  # of the moves, in a game with no rules
    weights: np.ndarray = field(compare=False)  # [slot, usual and slope], in steps
    games: np.ndarray = field(compare=False)  # the marks of those that it learnt from

    @cached_property
    def _table(self) -> np.ndarray:
        table = np.empty(self.weights.shape, np.float32)
        for own, steps in zip(table.T, self.weights.T, strict=True):  # as they are stored
            np.multiply(steps, np.float32(STEP), out=own)
        return table

    @cached_property
    def _describer(self) -> Describer:
        return describer(self.game, self.names)

    def prepare(self) -> object:
        """Do now what the first reading would."""
        return self._table

    def facts(
        self, moves: pl.DataFrame, advance: Callable[[int], None] = lambda _: None
    ) -> pl.DataFrame:
        """Rows of the table `policy_facts`. `moves` holds games from ply 0, in order."""
        starts = pl.int_range(pl.len()) - pl.int_range(pl.len()).over("game_id")
        tasks = moves.with_columns(lane=0, task=starts // MOVES_PER_TASK).partition_by("task")
        facts = [NO_FACTS]
        facts += (facts_by(self._table, self._describer, self.version, each) for each in tasks)
        advance(moves["game_id"].n_unique())
        return pl.concat(facts, how="vertical_relaxed")

    def facts_among(self, moves: Replayed) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The rows that have facts, and those as columns."""
        assert isinstance(self._describer, LegalMoves)
        rows, choices = self._describer.among(moves, len(self._table))
        return rows, _columns(self._table, choices, np.zeros(len(rows), np.int64))

    def unseen(self, moves: pl.DataFrame) -> pl.DataFrame:
        """Without the games that it learnt from, whose facts would give their labels away."""
        return moves.filter(~np.isin(marks_of(moves, self.names), self.games))

    def unseen_facts(self, moves: pl.DataFrame, advance: Callable[[int], None]) -> pl.DataFrame:
        advance(moves["game_id"].n_unique())
        return self.facts(self.unseen(moves))

    def to_members(self) -> dict[str, str | bytes]:
        """For a model file."""
        about = {"revision": REVISION, "version": self.version, "names": self.names}
        weights = np.ascontiguousarray(self.weights.T, "<i2")
        np.savez(file := io.BytesIO(), weights=weights, games=self.games.astype("<u4"))
        return {"policy.json": json.dumps(about), "policy.npz": file.getvalue()}

    @classmethod
    def of_members(cls, game: str, about: dict[str, Any], arrays: bytes) -> Self:
        if about["revision"] != REVISION:
            raise PlylakeError(f"The model of {game} is from a newer plylake. Upgrade to read it.")
        stored = np.load(io.BytesIO(arrays))
        table = stored["weights"].T
        # Slots are cut from a hash by a mask, and the kernels trust them.
        if table.ndim != 2 or table.shape[1] != 2 or len(table).bit_count() != 1:
            raise ValueError("the policy's weights have the wrong shape")
        return cls(game, about["version"], tuple(about["names"]), table, stored["games"])
