"""The stages in which Belote's bidder and card network are trained, side by side.

Stage 0 learns from solved deals. Each later one is self-play, with the other network as the stage
before left it.
"""

from dataclasses import dataclass
from pathlib import Path

import belote_solved

from plylake.agents.training.runs import run_workers
from plylake.games.belote.agents.call_sight import CALL_SIGHT
from plylake.games.belote.agents.card_sight import CARD_SIGHT
from plylake.games.belote.rules import BELOTE
from plylake.support import progress

BIDDER, CARDS = "bidder", "cards"
SIGHTS = {BIDDER: CALL_SIGHT, CARDS: CARD_SIGHT}
HIDDEN = {BIDDER: (192, 192, 128), CARDS: (320, 256, 128)}
SOLVED = {BIDDER: (belote_solved.in_every_suit, 8000), CARDS: (belote_solved.at_every_card, 4000)}
# For each stage, the last three fields of `Stage`.
PLANS = {
    BIDDER: [
        (150_000, (2e-3, 3e-4), 8),
        (300_000, (1.5e-3, 7e-4), 6),
        (600_000, (7e-4, 3e-4), 4),
        (800_000, (3e-4, 1e-5), 2),
    ],
    CARDS: [
        (12_000, (2e-3, 1e-3), 8),
        (300_000, (2e-3, 1e-3), 6),
        (700_000, (1e-3, 5e-4), 5),
        (1_300_000, (5e-4, 1e-5), 3),
    ],
}


@dataclass(frozen=True)
class Stage:
    folder: Path
    name: str
    number: int
    deals: int
    rates: tuple[float, float]  # of learning, at its start and its end
    blur: int  # card points

    @property
    def path(self) -> Path:
        return self.folder / f"{self.name}-{self.number}.npz"

    @property
    def state(self) -> Path:
        """What it resumes from."""
        return self.path.with_suffix(".pt")

    @property
    def solved(self) -> Path:
        return self.folder / f"solved-for-{self.name}"

    def before(self, name: str) -> Path:
        return self.folder / f"{name}-{self.number - 1}.npz"


def trained(folder: Path) -> dict[str, Path]:
    """Do whatever is still to be done. Returns the last stage's networks."""
    for number, plans in enumerate(zip(*PLANS.values(), strict=True)):
        stages = [Stage(folder, x, number, *plan) for x, plan in zip(PLANS, plans, strict=True)]
        waiting = [each for each in stages if not each.path.exists()]
        for stage in () if number else waiting:
            solve, deals = SOLVED[stage.name]
            belote_solved.make(solve, stage.solved, deals)
        if jobs := [(each,) for each in waiting]:
            with progress.task(f"Stage {number}", sum(x.deals for x in waiting)) as advance:
                run_workers("belote_learner:train", BELOTE.name, jobs, advance)
    return {each.name: each.path for each in stages}
