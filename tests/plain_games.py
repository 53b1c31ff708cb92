"""Small games in plain Python, each written in other types."""

from dataclasses import dataclass, replace

from plylake.plugin import CHANCE, Rules

LINES = [set(line.split()) for line in ("a1 a2 a3", "b1 b2 b3", "c1 c2 c3", "a1 b2 c3", "a3 b2 c1")]
LINES += [{column + row for column in "abc"} for row in "123"]
CELLS = set().union(*LINES)


class Noughts(Rules):
    """Draws. Its sets of strings come in another order in every process."""

    def start(self):
        return frozenset(), frozenset()

    def to_move(self, state):
        return len(state[0]) - len(state[1])

    def legal_moves(self, state):
        return CELLS - state[0] - state[1]

    def apply(self, state, move):
        crosses, noughts = state
        return (crosses, noughts | {move}) if self.to_move(state) else (crosses | {move}, noughts)

    def outcome(self, state):
        points = tuple(any(line <= own for line in LINES) for own in state)
        return points if any(points) or not self.legal_moves(state) else None

    def parse(self, text):
        if text not in CELLS:
            raise ValueError(text)
        return text


class Reversi(Rules):
    """On 4 × 4: passes, margins and a fact. A move is (row, column) or None, written as 1,2."""

    facts = {"n_flips": int}  # noqa: RUF012

    def start(self):
        return {"discs": {(1, 1): 1, (2, 2): 1, (1, 2): 0, (2, 1): 0}, "turn": 0}

    def flips(self, discs, seat, move):
        flips = []
        for down, right in [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]:
            run, cell = [], move
            while discs.get(cell := (cell[0] + down, cell[1] + right)) == 1 - seat:
                run.append(cell)
            flips += run if discs.get(cell) == seat else []
        return flips

    def placings(self, discs, seat):
        cells = (divmod(cell, 4) for cell in range(16))
        return (cell for cell in cells if cell not in discs and self.flips(discs, seat, cell))

    def to_move(self, state):
        return state["turn"]

    def legal_moves(self, state):
        return [*self.placings(*state.values())] or [None]

    def apply(self, state, move):
        taken = [move, *self.flips(*state.values(), move)] if move else []
        discs = state["discs"] | dict.fromkeys(taken, state["turn"])
        return {"discs": discs, "turn": 1 - state["turn"]}

    def outcome(self, state):
        if not any(any(self.placings(state["discs"], seat)) for seat in (0, 1)):
            return [[*state["discs"].values()].count(seat) for seat in (0, 1)]

    def notation(self, move):
        return "{},{}".format(*move) if move else "pass"

    def parse(self, text):
        return None if text == "pass" else tuple(map(int, text.split(",")))

    def measure(self, state, move):
        return {"n_flips": len(self.flips(*state.values(), move)) if move else 0}


@dataclass(frozen=True)
class Race:
    banked: tuple[int, int] = (0, 0)
    at_risk: int = 0
    seat: int = 0
    is_rolling: bool = False


class Pig(Rules):
    """To 8 with a die of 1, 2, 2 and 3. A seat moves again, and a roll ends the game."""

    def start(self):
        return Race()

    def to_move(self, state):
        return CHANCE if state.is_rolling else state.seat

    def legal_moves(self, state):
        return [1, 2, 2, 3] if state.is_rolling else ["roll", "hold"][: 1 + bool(state.at_risk)]

    def apply(self, state, move):
        if move == "roll":
            return replace(state, is_rolling=True)
        if move in (2, 3):
            return replace(state, at_risk=state.at_risk + move, is_rolling=False)
        banked = list(state.banked)
        banked[state.seat] += state.at_risk if move == "hold" else 0
        return Race(tuple(banked), seat=1 - state.seat)

    def outcome(self, state):
        if state.banked[state.seat] + state.at_risk >= 8:
            return (-1, 1) if state.seat else (1, -1)

    def parse(self, text):
        return text if text in ("roll", "hold") else int(text)
