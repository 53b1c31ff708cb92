"""What a reader, or the league, hands over to be replayed and stored."""

from dataclasses import dataclass, field

import polars as pl

from plylake.games.replay import Steps


@dataclass(frozen=True)
class Reject:
    position: int  # the record's or line's number in its file, from 1
    reason: str


@dataclass(frozen=True)
class GameRecords:
    """Games as their source tells them, not yet checked against the rules.

    `games` has a row for each game in `steps`: `position`, `source_game_id`, and optionally
    `match_id`, `played_at` and the text columns named in `tags`.

    `seats` has a row for each seat: `position`, `seat`, `name` (null when unknown), `is_agent`,
    and optionally `rating` and `payoff`. A stated payoff stands even where the board says
    otherwise, since games are also lost on time.
    """

    games: pl.DataFrame
    seats: pl.DataFrame
    steps: Steps
    tags: tuple[str, ...] = ()
    rejects: list[Reject] = field(default_factory=list)


@dataclass(frozen=True)
class RatingRecords:
    """A rating list. `ratings` has `name`, `as_of`, `rating` and `method`."""

    ratings: pl.DataFrame
    filtered: int = 0  # records that were sound but are not wanted
    rejects: list[Reject] = field(default_factory=list)
