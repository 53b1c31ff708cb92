"""A `Game` from plain rules. A few random games show what the author need not state."""

import re
from random import Random
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from plylake.rules.interface import CHANCE, OVER, Game, endless
from plylake.rules.plain import Rules
from plylake.rules.plain.engine import PlainEngine, action_of, key_of
from plylake.support.chance import seed_of

SAMPLE_MOVES, SAMPLE_GAMES = 600, 4  # at least

# The judge's work on a whole game, in steps of a playout with one legal move. Listing so many
# more moves takes about as long again.
WORK_PER_GAME, MOVES_PER_STEP = 250_000, 20
FEWEST_PLAYOUTS, MOST_PLAYOUTS = 24, 160

_NUMBER = r"[0-9]+[.)]+"


class Sample(NamedTuple):
    options: list[np.ndarray]  # [step] the legal actions
    payoffs: list[float]  # [game]


def _sample(engine: PlainEngine, start: np.ndarray) -> Sample:
    rng, sample = Random(0), Sample([], [])
    while len(sample.options) < SAMPLE_MOVES or len(sample.payoffs) < SAMPLE_GAMES:
        position, actors = start, list[int]()
        while (actor := position["actor"][0]) != OVER:
            if len(actors) == engine.rules.most_moves:
                raise endless(engine.name, len(actors))
            with engine.guarded(state := position["state"][0]):
                sample.options.append(actions := engine.options(position).actions)
                chosen = actions[[int(rng.random() * len(actions))]]
                position, again = (engine.play(position, chosen) for _ in range(2))
            if engine.keys(position) != engine.keys(again):
                raise engine.fault("one move led to two states. Leave luck to CHANCE", state)
            actors.append(actor)
        if next((each for each in actors if each != CHANCE), None) != 0:
            raise engine.fault("seat 0 must make the first move")
        sample.payoffs.append(float(position["payoff"][0]))
    return sample


def _playouts(sample: Sample) -> int:
    length = len(sample.options) / len(sample.payoffs)
    step = 1 + np.mean([len(each) for each in sample.options]) / MOVES_PER_STEP
    return int(np.clip(WORK_PER_GAME / (step * length**2 / 2), FEWEST_PLAYOUTS, MOST_PLAYOUTS))


def _words(rules: Rules, written: set[str]) -> tuple[str, str]:
    """Patterns for a word and for a move's number. What a move may contain is no separator."""
    gaps = r"\s" + "".join(mark for mark in ",;" if not any(mark in text for text in written))
    number = "" if any(re.match(_NUMBER, text) for text in written) else _NUMBER
    move = rules.move_pattern and f"(?i:{rules.move_pattern})"
    return "|".join(filter(None, [number, move, f"[^{gaps}]+"])), number


def plain_game(name: str, rules: Rules) -> Game:
    engine = PlainEngine(name, rules)
    with engine.guarded():
        start = engine.positions([rules.start()])
        if key_of(rules.start()) != key_of(start["state"][0]):
            raise engine.fault("`start` gave two different states. Leave luck to CHANCE")
        sample = _sample(engine, start)
        written = {*map(engine.notation, np.unique(np.concatenate(sample.options)).tolist())}
        words, number = _words(rules, written)
        for text in sorted(written):
            if re.match(words, text)[0] != text:  # type: ignore[index]
                raise engine.fault(f"`move_pattern` must match the whole of {text!r}")
    if pl.select(pl.lit("").str.contains(words, strict=False)).item() is None:
        raise engine.fault("`move_pattern` may have no look-around and no back-reference")
    if rules.playouts is not None and not (isinstance(rules.playouts, int) and rules.playouts > 0):
        raise engine.fault("`playouts` must be a whole number, at least 1")
    sides = tuple(str(side).lower() for side in rules.sides)
    if sides and not len(sides) == len(set(sides)) == 2:
        raise engine.fault(f"`sides` must be two different names, and not {rules.sides!r:.50}")
    engine.width, passing = max(map(len, sample.options)), action_of(rules.passing)
    engine.playouts = rules.playouts or _playouts(sample)
    engine.behaviour = seed_of([each.tolist() for each in sample.options], sample.payoffs)

    def parse(text: str) -> list[int]:
        found = (each[0] for each in re.finditer(words, text))
        return [engine.read(word) for word in found if not re.fullmatch(number, word)]

    facts: dict[str, Any] = {fact: np.dtype(kind).type for fact, kind in rules.facts.items()}
    return Game(
        name=name,
        version=rules.version,
        state=start.dtype,
        start=start.copy,
        adapter=engine,
        holds_gil=True,
        max_actions=engine.width,
        max_steps=rules.most_moves,
        notation=engine.notation,
        parse=parse,
        kind=lambda action: "pass" if action == passing else "play",
        facts=facts,
        sides=sides,
        pass_action=passing,
        word_pattern=words,
        filler_pattern=number,
    )
