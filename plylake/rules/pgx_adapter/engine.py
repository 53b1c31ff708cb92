"""A pgx environment as a game. A position is a record with a field for each array of its state.

pgx's habits are kept away from the callers here. It seats the first player at random, so every
game starts from one state in which player 0 moves first. It ends a game on an illegal action, so
replay checks each against `options`. It leaves the betting out of a card game's observation, so
the view has that added.
"""

from collections.abc import Callable
from itertools import count
from typing import Any

import jax
import numpy as np
import pgx

from plylake.rules.engine import Choices, Options, View
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.pgx_adapter import Cards
from plylake.support.chance import offshoots
from plylake.support.parallel import slices

MOST_STEPS = 1024  # pgx ends its longest game, Go on 19 × 19, after 722

# JAX compiles again for each size of batch, so all batches are padded to one.
MOST_LANES, FEWEST_LANES, BYTES_PER_CALL = 1024, 16, 2**18


class PgxEngine:
    def __init__(self, env: Any, cards: Cards | None) -> None:
        self._cards, key = cards, jax.random.PRNGKey(0)
        begin = jax.jit(env.init)
        starts = (begin(jax.random.PRNGKey(seed)) for seed in count())
        first = next(state for state in starts if state.current_player == 0)
        # The observation is most of a state's size, and follows from the rest.
        named, layout = jax.tree.flatten_with_path(first.replace(observation=None))
        arrays = {jax.tree_util.keystr(path)[1:]: np.asarray(leaf) for path, leaf in named}
        self._names = list(arrays)

        def restored(leaves: list[Any]) -> pgx.State:
            return jax.tree.unflatten(layout, leaves).replace(observation=first.observation)

        def step(leaves: list[Any], action: Any) -> list[Any]:
            after = env.step(restored(leaves), action, key)
            return jax.tree.leaves(after.replace(observation=None))

        self._step = jax.jit(jax.vmap(step))
        self._observe = jax.jit(jax.vmap(lambda leaves: [env.observe(restored(leaves))]))

        fields = [(name, array.dtype, array.shape) for name, array in arrays.items()]
        bets = [("bets", "u1", (cards.most_actions,))] if cards else []  # each action, plus 1
        self.start = np.zeros(1, [("actor", "i1"), *bets, *fields])
        for name, array in arrays.items():
            self.start[name] = array
        self.start["actor"] = CHANCE if cards else 0
        self._lanes = int(np.clip(BYTES_PER_CALL // self.start.itemsize, FEWEST_LANES, MOST_LANES))

        shape, actions = first.observation.shape, len(first.legal_action_mask)
        shape = (shape[0] + cards.most_actions * actions,) if cards else shape
        self.width = int(first.legal_action_mask.sum())
        self.view = View(shape, outputs=actions, actions=actions)

    def _call(
        self, function: Callable[..., Any], states: np.ndarray, *more: np.ndarray
    ) -> list[np.ndarray]:
        parts = []
        for part in slices(len(states), self._lanes):
            lanes = np.minimum(np.arange(self._lanes) + part.start, part.stop - 1)
            leaves = [states[name][lanes] for name in self._names]
            results = function(leaves, *(each[lanes] for each in more))
            parts.append([np.asarray(each)[: part.stop - part.start] for each in results])
        return [np.concatenate(column) for column in zip(*parts, strict=True)]

    def options(self, states: np.ndarray) -> Options:
        allowed = states["legal_action_mask"] & (states["actor"] >= 0)[:, None]
        actions = np.arange(allowed.shape[1])
        if self._cards and (dealing := states["actor"] == CHANCE).any():
            actions = np.concatenate([actions, self._cards.deals])
            allowed = np.hstack([allowed, np.repeat(dealing[:, None], len(self._cards.deals), 1)])
        offsets = np.concatenate([[0], np.cumsum(allowed.sum(axis=1))])
        return Options(actions[np.nonzero(allowed)[1]], offsets)

    def play(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        after, dealing = states.copy(), states["actor"] == CHANCE
        moving = np.flatnonzero(~dealing)
        if self._cards:
            after["_cards"][dealing] = self._cards.ranks(actions[dealing])
            after["bets"][moving, states["_step_count"][moving]] = actions[moving] + 1
        if len(moving):
            leaves = self._call(self._step, states[moving], actions[moving].astype(np.int32))
            for name, leaf in zip(self._names, leaves, strict=True):
                after[name][moving] = leaf
        is_over = after["terminated"] | after["truncated"]
        after["actor"] = np.where(is_over, OVER, after["current_player"])
        return after

    def payoffs(self, states: np.ndarray) -> np.ndarray:
        return states["rewards"].astype(float) + 0  # adding zero turns minus zero into zero

    def views(self, states: np.ndarray) -> np.ndarray:
        (views,) = self._call(self._observe, states)
        if self._cards:
            bets = states["bets"][:, :, None] == np.arange(1, self.view.outputs + 1)
            views = np.hstack([views, bets.reshape(len(states), -1)])
        return views.astype(np.float32)

    def choices(self, states: np.ndarray) -> Choices:
        options = self.options(states)
        return Choices(options, self.views(states), options.position, options.actions)

    def keys(self, states: np.ndarray) -> np.ndarray:
        bits = self.views(states).astype(np.float16).view(np.uint16).reshape(len(states), -1)
        factors = offshoots(np.zeros(1, np.uint64), np.arange(bits.shape[1]))
        return offshoots(bits @ factors, np.maximum(states["actor"], 0)).view(np.int64)

    def measure(self, states: np.ndarray, actions: np.ndarray) -> dict[str, np.ndarray]:
        return self._cards.measure(states, actions) if self._cards else {}


def _numbers(text: str) -> list[int]:
    for word in text.split():
        if not (word.isascii() and word.isdecimal() and len(word) < 10):
            raise ValueError(f"expected one of pgx's action numbers, found {word[:20]!r}")
    return [int(word) for word in text.split()]


def adapted(name: str, cards: Cards | None = None) -> Game:
    env = pgx.make(name)
    engine, stake = PgxEngine(env, cards), cards.stake if cards else 1
    return Game(
        name=name,
        version=1 + int(env.version.removeprefix("v")),
        state=engine.start.dtype,
        start=engine.start.copy,
        adapter=engine,
        max_actions=max(engine.view.outputs, len(cards.deals) if cards else 0),
        max_steps=cards.most_actions + 1 if cards else MOST_STEPS,
        notation=cards.notation if cards else str,
        parse=cards.parse if cards else _numbers,
        score=lambda payoffs: 0.5 + payoffs.clip(-stake, stake) / (2 * stake),
        facts=cards.facts if cards else {},
        stake=stake,
        win_payoff=None if cards else 1,
        view=engine.view,
        has_secrets=cards is not None,
    )
