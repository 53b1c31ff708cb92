"""A pool of players with what is believed of them, and taking games into it."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from plylake.skill.running.beliefs import IN_MODE, PLAYER, SEATED
from plylake.skill.running.kernel import rate_games
from plylake.skill.running.records import CUTS, NOBODY, RATED, SEAT, SIDE, new_modes
from plylake.skill.running.scale import Scale
from plylake.skill.running.seats import SEATS
from plylake.skill.running.settings import (
    DEVIATIONS_BY_RESULTS,
    SETTINGS,
    Settings,
    as_record,
    fit_settings,
)
from plylake.skill.scales import SITE_RATING

FIRST_FIT = 100  # games. The settings are fitted again each time that they have doubled
MOST_SEATS_TO_FIT = 200_000  # the latest
MICROSECONDS_IN_A_DAY = 86_400e6


def next_fit(games: int) -> int:
    return FIRST_FIT << (games // FIRST_FIT).bit_length()


def _numbered(known: pl.DataFrame, seats: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """`known` with the seats' new keys after its own, and each seat's row in it."""
    keys, names = seats[known.columns], known.columns
    join = partial(pl.DataFrame.join, on=names, nulls_equal=True, maintain_order="left")
    distinct = keys.unique(maintain_order=True)
    is_near = pl.col(names[0]).is_in(distinct[names[0]].implode(), nulls_equal=True)
    near = known.with_row_index().filter(is_near)  # a look-up then hashes none of the others
    new = join(distinct, near, how="anti")
    near = pl.concat([near, new.with_row_index(offset=len(known))])
    return pl.concat([known, new]), join(keys, near, how="left")["index"].to_numpy()


def _grown(records: np.ndarray, count: int) -> np.ndarray:
    more = np.zeros(count - len(records), records.dtype)
    return np.concatenate([records, more]) if len(more) else records


def _starts(*columns: np.ndarray) -> np.ndarray:
    """Whether each row differs from the one before."""
    return np.r_[True, np.any([each[1:] != each[:-1] for each in columns], axis=0)]


def _side_means(values: np.ndarray, side: np.ndarray, counts: np.ndarray) -> np.ndarray:
    known = np.isfinite(values) & counts
    with np.errstate(invalid="ignore"):
        return (np.bincount(side, np.where(known, values, 0)) / np.bincount(side, known))[side]


def _results(
    seats: pl.DataFrame, game: np.ndarray, side: np.ndarray, quit: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """[seat] Its side's result, and whether that is a score and not a payoff."""
    score, payoff = (each.to_numpy() for each in seats["score", "payoff"])
    has_score = np.bincount(game, np.isfinite(score))[game] > 0
    values, has_left = np.where(has_score, score, payoff), np.bincount(side, ~quit)[side] == 0
    # A log may give a quitter no result, or a loss where their team won.
    results = _side_means(values, side, ~quit | has_left)
    worst = np.fmin.reduceat(values, np.flatnonzero(_starts(game)))[game]
    is_forfeit = np.isnan(worst) & (np.bincount(game, has_left)[game] > 0)
    results = np.where(has_left & np.isnan(results), np.where(has_score, 0, worst - 1), results)
    return np.where(is_forfeit, ~has_left, results), has_score


def _keys(**kinds: type[pl.DataType]) -> pl.DataFrame:
    return pl.DataFrame(schema=kinds)


@dataclass
class Pool:
    scale: Scale
    # By the number of games before them. Those beyond `games` are kept from an earlier run.
    fits: dict[int, Settings] = field(default_factory=dict)
    games: int = 0
    _player_keys: pl.DataFrame = field(default_factory=lambda: _keys(player_id=pl.Int64).clear(1))
    _in_mode_keys: pl.DataFrame = field(
        default_factory=lambda: _keys(player_id=pl.Int64, mode=pl.String)
    )
    _mode_keys: pl.DataFrame = field(default_factory=lambda: _keys(mode=pl.String))
    _reader_keys: pl.DataFrame = field(default_factory=lambda: _keys(reader=pl.String).clear(1))
    players: np.ndarray = field(default_factory=lambda: np.zeros(1, PLAYER))
    in_modes: np.ndarray = field(default_factory=lambda: np.zeros(0, IN_MODE))
    modes: np.ndarray = field(default_factory=lambda: new_modes(0))

    def copy(self) -> Self:
        arrays = {name: getattr(self, name).copy() for name in ("players", "in_modes", "modes")}
        return replace(self, fits=dict(self.fits), **arrays)

    @property
    def settings(self) -> Settings:
        reached = [games for games in self.fits if games <= self.games]
        return self.fits[max(reached)] if reached else self.scale.settings

    @property
    def next_fit(self) -> int:
        return next_fit(self.games)

    def seated(self, seats: pl.DataFrame) -> np.ndarray:
        """As SEAT records. The pool makes room for new players and modes."""
        rows = np.zeros(len(seats), SEAT)
        self._player_keys, rows["player"] = _numbered(self._player_keys, seats)
        self._in_mode_keys, rows["in_mode"] = _numbered(self._in_mode_keys, seats)
        self._mode_keys, rows["mode"] = _numbered(self._mode_keys, seats)
        self._reader_keys, rows["reader"] = _numbered(self._reader_keys, seats)
        self.players = _grown(self.players, len(self._player_keys))
        self.in_modes = _grown(self.in_modes, len(self._in_mode_keys))
        self.modes = np.concatenate(
            [self.modes, new_modes(len(self._mode_keys))[len(self.modes) :]]
        )

        ids, teams = seats["game_id"].to_numpy(), seats["team"].to_numpy()
        rows["opens"], rows["seat"] = _starts(ids), teams
        game, side = rows["opens"].cumsum() - 1, _starts(ids, teams).cumsum() - 1
        rows["side"] = side - side[rows["opens"]][game]
        rows["quit"] = seats["quit"].fill_null(False)
        rows["result"], has_score = _results(seats, game, side, rows["quit"])
        # A site's ratings count wins, where the agents' may count points.
        is_crowd = np.maximum.reduceat(rows["side"], np.flatnonzero(rows["opens"]))[game] > 1
        rows["is_scored"] = has_score & (is_crowd | (self.scale.name != SITE_RATING))
        both = seats["game_id", "player_id", "team"].drop_nulls().unique()["game_id", "player_id"]
        against_self = both.filter(both.is_duplicated())["game_id"].to_numpy()
        rows["result"][np.isin(ids, against_self)] = np.nan
        rows["day"] = seats["played_at"].dt.epoch("us").to_numpy() / MICROSECONDS_IN_A_DAY
        rows["counts"] = seats["counts"] if "counts" in seats.columns else True
        rows["luck"] = seats["luck"].to_numpy() / self.scale.spread**2
        for name in ("reading", "anchor", "level"):
            values = seats[name].to_numpy() if name in seats else np.nan
            rows[name] = (values - self.scale.mean) / self.scale.spread
        rows["reading"][rows["quit"]] = np.nan  # of a part of the game
        return rows

    def _run(
        self, rows: np.ndarray, settings: Settings, *, keep: bool, sides: np.ndarray | None = None
    ) -> np.ndarray:
        """`sides` is left with the last game's."""
        pool, rated = self if keep else self.copy(), np.empty(len(rows), RATED)
        most = np.diff(np.flatnonzero(rows["opens"]), append=len(rows)).max(initial=0)
        table, sides = np.zeros(most, SEATED), np.zeros(most, SIDE) if sides is None else sides
        state = pool.players, pool.in_modes, pool.modes
        rate_games(rows, *state, as_record(settings), rated, table, sides)
        return rated

    def _fitted(self, rows: np.ndarray, present: Settings) -> Settings:
        """To these games, which are the next for this pool."""
        side = _starts(rows["opens"].cumsum(), rows["side"]).cumsum() - 1
        sizes, is_read = np.bincount(side)[side], np.isfinite(rows["reading"]).any()
        has_teams = sizes.max() > 1
        applies = {
            **dict.fromkeys(("odds", "luck", "style", "overlap"), is_read),
            **dict.fromkeys(("rival_effect", "game_luck"), is_read),
            "spread": not is_read,  # or a fit could shrink the model's scale, and raise the odds
            "year_drift": np.isfinite(rows["day"]).any(),
            "team_power": has_teams,
            "team_luck": has_teams and is_read,
            "mode_share": rows["mode"].any(),
        }
        deviations = {x: each.deviation for x, each in SETTINGS.items() if applies.get(x, True)}
        if is_read:  # or the fit could explain a bias away as a patch
            rows, rated = rows.copy(), self._run(rows, present, keep=False)
            rows["level"], rows["level_variance"] = rated["level"], rated["level_variance"]
        return fit_settings(
            lambda settings: self._run(rows, settings, keep=False),
            0.5 / sizes * rows["counts"],
            self.scale.settings,
            {**present, "spread": 1.0} if is_read else present,
            deviations if is_read else deviations | DEVIATIONS_BY_RESULTS,
        )

    def _emptied(self) -> Self:
        """With the same players and modes, before any game."""
        players, in_modes = np.zeros_like(self.players), np.zeros_like(self.in_modes)
        return replace(self, players=players, in_modes=in_modes, modes=new_modes(len(self.modes)))

    def _skills(self, owners: np.ndarray) -> np.ndarray:
        """[in_mode] As they are given. `owners` has each one's player."""
        own = (self.in_modes["slopes"] * self.players["mean"][owners]).sum(axis=1)
        return own + self.in_modes["intercept"] + self.in_modes["held"]

    def _refit(self, rows: np.ndarray) -> None:
        """Fit the settings to these games, which are all so far, and believe what they then say.

        Nobody's rating moves for that. The difference is `held` until they play.
        """
        if self.games not in self.fits:
            starts, present = np.flatnonzero(rows["opens"]), self.settings
            first = starts[starts.searchsorted(min(len(rows) - MOST_SEATS_TO_FIT, starts[-1]))]
            (earlier := self._emptied())._run(rows[:first], present, keep=True)
            # The fit runs them many times, so it keeps only the beliefs that they touch.
            latest = rows[first:].copy()
            players, in_modes = np.union1d(latest["player"], NOBODY), np.unique(latest["in_mode"])
            latest["player"] = players.searchsorted(latest["player"])
            latest["in_mode"] = in_modes.searchsorted(latest["in_mode"])
            earlier.players, earlier.in_modes = earlier.players[players], earlier.in_modes[in_modes]
            self.fits[self.games] = earlier._fitted(latest, present)
        (anew := self._emptied())._run(rows, self.settings, keep=True)
        owners = np.zeros(len(self.in_modes), int)
        owners[rows["in_mode"]] = rows["player"]
        anew.in_modes["held"] = self._skills(owners) - anew._skills(owners)
        self.players, self.in_modes, self.modes = anew.players, anew.in_modes, anew.modes

    def take(self, seats: pl.DataFrame) -> np.ndarray:
        """RATED records for these seats, which are in order and follow all that it has taken.

        A game is rated by settings that were fitted to earlier games only, so no later game changes
        its row. A fit needs all those games, so only an empty pool may go as far as `next_fit`.
        """
        if seats.is_empty():
            return np.empty(0, RATED)
        rows, first, parts = self.seated(seats), self.games, []
        starts = np.append(np.flatnonzero(rows["opens"]), len(rows))
        while self.games < (last := first + len(starts) - 1):
            start, due = starts[self.games - first], self.next_fit
            settings, self.games = self.settings, min(due, last)
            parts.append(self._run(rows[start : starts[self.games - first]], settings, keep=True))
            if self.games == due:
                assert not first
                self._refit(rows[: starts[due]])
        return np.concatenate(parts)

    def imagine(
        self, seats: pl.DataFrame, when: datetime | None, *, for_first_place: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """RATED records for games that are not played, and the last one's SIDE records.

        The seats have only `game_id`, `team`, `player_id` and `mode`. With no result and no reading
        they change no belief. `for_first_place` has only the winner score, whatever the mode pays.
        """
        seats = pl.concat([SEATS.to_frame(), seats], how="diagonal_relaxed")
        seats = seats.with_columns(played_at=pl.lit(when, SEATS["played_at"]))
        rows = (pool := replace(self)).seated(seats)  # which gives it modes of its own
        if for_first_place:
            pool.modes["by_cuts"], pool.modes["least"], pool.modes["steps"] = 1, 0, np.eye(CUTS)[0]
        sides = np.zeros(rows["side"].max() + 1, SIDE)
        return pool._run(rows, pool.settings, keep=True, sides=sides), sides
