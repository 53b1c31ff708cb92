"""Features in a player's words, for reasons and charts."""

from typing import NamedTuple

from plylake.rules.registry import spec_of

PERCENT, INDEX = "%", "index"  # as units. An index is a number that tells a player nothing

# Each fits after "their". A unit follows in brackets, and LOSS stands for the game's.
_COMMON = {
    "loss": "loss per move (LOSS)",
    "capped_loss": "loss per move, with blunders capped (LOSS)",
    "log_loss": "usual size of error (index)",
    "relative_loss": "error, allowing for sharp positions (index)",
    "excess_loss": "error, allowing for hard positions (index)",
    "better_share": "share of legal moves that beat the one played",
    "is_best": "share of moves that are the best",
    "is_below_average": "share of moves that are worse than a guess",
    "is_mistake": "share of moves that are mistakes",
    "is_blunder": "share of moves that are blunders",
    "weak_log_likelihood": "likeness to a weak program (index)",
    "middle_log_likelihood": "likeness to a middling program (index)",
    "strong_log_likelihood": "likeness to a strong program (index)",
    "log_think_time": "time to think (index)",
    "policy_log_ratio": "likeness to strong players (index)",
    "policy_early_log_ratio": "likeness to strong players in the opening (index)",
    "policy_log_likelihood": "liking for the moves that most people choose (index)",
    "policy_information": "number of chances to show skill (index)",
    "opening_popularity": "liking for popular openings (index)",
    "opening_company": "likeness to strong players in the choice of opening (index)",
    "agreement": "share of moves that a trained network agrees with",
    "regret": "error in the eyes of a trained network (index)",
}


def number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:z.3g}"


class Label(NamedTuple):
    words: str
    unit: str = ""

    @property
    def title(self) -> str:
        return self.words[0].upper() + self.words[1:] + (f" ({self.unit})" if self.unit else "")

    def figure(self, value: float) -> str:
        """Rounded as it is told, without its unit."""
        return f"{100 * value:z.0f}" if self.unit == PERCENT else number(value)

    def amount(self, value: float) -> str:
        unit = {PERCENT: PERCENT, INDEX: "", "": ""}.get(self.unit, f" {self.unit}")
        return self.figure(value) + unit


def label_of(game: str, feature: str) -> Label:
    """A user's own feature goes by its name."""
    spec, name = spec_of(game), feature.removeprefix("mean_")
    if not (text := spec.wording.get(name) or _COMMON.get(name)):
        return Label(f"“{name.replace('_', ' ')}”")
    words, _, unit = text.removesuffix(")").partition(" (")
    is_share = words.startswith("share of")
    return Label(words, PERCENT if is_share else unit.replace("LOSS", spec.loss_unit))
