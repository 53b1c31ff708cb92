"""Evidence against an account, as e-values.

An e-value is the likelihood of the account's games if it cheats in some way, over that if it is
honest. By Ville's inequality, an honest account's ever reaches 1 / p with a chance of at most p,
however often it is looked at. Each function takes rated rows, in order, and gives a row for each
account that it can say something of, with the natural log of that as `evidence`.
"""

import numpy as np
import polars as pl
import scipy

from plylake.skill.running.pool import Pool

# In spreads of the population: how far a cheat may be from what is expected.
GAPS = np.array([1.0, 1.5, 2.0, 2.5, 3.0, 4.0])
FEWEST_TO_COMPARE, MOST_FOR_A_LINE = 30, 1000
LEAST_SCATTER = 0.25  # of true skill around the line from stated ratings
LEAST_STYLE, UNKNOWN_STYLE = (
    0.6,
    1.5,
)  # logits, by which honest results differ from the play's worth
FARTHEST_HONEST = 2.5  # standard deviations, to count towards that line
# A bad day is likelier than the normal curve says, and so is a stated rating that is far off. These
# degrees of freedom keep the false positives within their rate on WTHOR 2010-2016.
TAILS_OF_A_GAME, TAILS_OF_A_RATING, TAILS_OF_A_CHANGE = 8, 20, 30
GAMES_BEFORE, GAMES_SINCE, FEWEST_GAMES = 10, 30, 2
USUAL_CHANGE = 0.2  # spreads: honest players have good weeks, and some learn fast
EARLY_GAMES = 10  # half of the prior of a change lies within so many
LOGITS = np.array([2.0, 3.5])  # by which a change may move the odds, where no game is read
THROWN_SHARE = 0.5  # of a thrower's losses


def _log_ratios(
    surprise: np.ndarray, deviation: np.ndarray, gaps: np.ndarray, tails: float
) -> np.ndarray:
    """Of Student's curve with these degrees of freedom, moved by any of `gaps` or by none."""
    moved, honest = (
        np.log1p((x / deviation) ** 2 / tails) for x in (surprise - gaps[:, None], surprise)
    )
    return np.asarray(
        scipy.special.logsumexp((tails + 1) / 2 * (honest - moved), 0) - np.log(len(gaps))
    )


def _log_odds_ratios(rows: pl.DataFrame, logits: np.ndarray) -> np.ndarray:
    """[shift, row] Of the outcome, if the odds were moved by so many logits."""
    chance, outcome = (x.to_numpy() for x in rows["win_probability", "outcome"])
    shifts = logits[:, None]
    return np.asarray(shifts * outcome - np.log1p(chance * np.expm1(shifts)))


def _scatter(errors: np.ndarray, noise: np.ndarray, least: float) -> float:
    """What accounts differ by beyond the `noise` in each, from the median, which cheats leave."""
    scatters = np.geomspace(least, 12 * least, 50)
    sizes = np.array([np.median(np.abs(errors) / np.sqrt(noise + x**2)) for x in scatters])
    return float(scatters[np.abs(sizes - scipy.special.ndtri(0.75)).argmin()])


def _line(stated: np.ndarray, skill: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, float]:
    """The skill that goes with each stated rating, and the scatter. Cheats bend neither."""
    some = slice(None, None, -(-len(stated) // MOST_FOR_A_LINE))
    varies = np.ptp(stated[some]) > 0
    slope = scipy.stats.siegelslopes(skill[some], stated[some]).slope if varies else 0.0
    usual = slope * stated + np.median(skill - slope * stated)
    for _ in range(3):
        scatter = _scatter(skill - usual, noise, LEAST_SCATTER)
        weights = 1 / np.sqrt(noise + scatter**2)
        weights *= np.abs(skill - usual) * weights < FARTHEST_HONEST
        terms = np.column_stack([np.ones(len(stated)), stated - stated.mean()])
        usual = terms @ np.linalg.lstsq(terms * weights[:, None], skill * weights)[0]
    return usual, scatter


def above_stated(rows: pl.DataFrame, pool: Pool) -> pl.DataFrame | None:
    """Against others with the same stated rating, whose scale may be any. None if those are few."""
    spread, lasting = pool.scale.spread, pool.scale.lasting**2
    before, after = pl.first("deviation_before") ** 2 - lasting, pl.last("deviation") ** 2 - lasting
    accounts = rows.group_by("player_id", "mode", maintain_order=True).agg(
        pl.last("stated", "rating"),
        # What the games alone say, without the newcomer's prior that the rating started from.
        pull=pl.last("rating") / after - pl.first("rating_before") / before,
        precision=1 / after - 1 / before,
    )
    accounts = accounts.filter(pl.col("stated").is_finite(), pl.col("precision") * spread**2 > 0.01)
    found = []
    for own in accounts.partition_by("mode"):  # a site may rate each on a scale of its own
        if len(own) >= FEWEST_TO_COMPARE:
            stated, pull, precision = (x.to_numpy() for x in own["stated", "pull", "precision"])
            skill, noise = pull / precision / spread, 1 / precision / spread**2
            usual, scatter = _line(stated, skill, noise)
            deviation = np.sqrt(noise + scatter**2)
            evidence = _log_ratios(skill - usual, deviation, GAPS, TAILS_OF_A_RATING)
            found.append(own.with_columns(evidence=evidence, usual=usual * spread))
    return pl.concat(found) if found else None


def above_results(by_play: pl.DataFrame) -> pl.DataFrame:
    """`by_play` are rated by readings alone. An honest account's results differ by its style."""
    rows = by_play.drop_nulls(["outcome", "win_probability"]).filter(
        ~pl.col("quit").fill_null(False)
    )
    rows = rows.filter(pl.col("reading").count().over("player_id") > 0)
    chance, information = pl.col("win_probability"), pl.col("information")
    accounts = rows.group_by("player_id").agg(
        scored=pl.sum("outcome"),
        expected=chance.sum(),
        games=pl.len(),
        information=chance.dot(1 - chance),
    )
    number = rows["player_id"].rank("dense").to_numpy().astype(int) - 1
    known = accounts.filter(pl.col("games") >= GAMES_BEFORE, information > 0)
    usual = UNKNOWN_STYLE
    if len(known) >= FEWEST_TO_COMPARE:
        shifts = known.select(
            (pl.col("scored") - pl.col("expected")) / information, 1 / information
        )
        errors, noise = (each.to_numpy() for each in shifts)
        usual = _scatter(errors, noise, LEAST_STYLE)
    honest, cheating = np.linspace(-3, 3, 13), -np.array([4.0, 6.0, 10.0])
    sums = [
        np.bincount(number, _log_odds_ratios(rows, usual * each[None])[0], len(accounts))
        for each in np.r_[honest, cheating]
    ]
    prior = scipy.special.softmax(-(honest**2) / 2)[:, None]
    evidence = scipy.special.logsumexp(sums[len(honest) :], 0, 1 / len(cheating))
    evidence -= scipy.special.logsumexp(sums[: len(honest)], 0, prior)
    return accounts.sort("player_id").with_columns(evidence=evidence)


def _careers(rows: pl.DataFrame) -> pl.DataFrame:
    """Each account's rows in a mode together, with how many games came `before` and `since`."""
    keys = ["player_id", "mode"]
    rows = rows.sort(keys, maintain_order=True).with_columns(
        before=pl.int_range(pl.len()).over(keys)
    )
    return rows.with_columns(since=pl.len().over(keys) - pl.col("before"))


def _likeliest_change(starts: pl.DataFrame) -> pl.DataFrame:
    """From the `evidence` for a change at each game. The games' priors sum to 1 over any career."""
    place = pl.col("before") + EARLY_GAMES - FEWEST_GAMES
    starts = starts.with_columns(pl.col("evidence") + (EARLY_GAMES / place / (place + 1)).log())
    most = pl.max("evidence")
    return starts.group_by("player_id", "mode").agg(
        pl.exclude("evidence").get(pl.col("evidence").arg_max()),
        evidence=most + (pl.col("evidence") - most).exp().sum().log(),
    )


_MAY_CHANGE = (pl.col("before") >= FEWEST_GAMES) & pl.col("since").is_between(
    FEWEST_GAMES, GAMES_SINCE
)


def _windows(rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each game that a change may start at: the first row before it, its own, and the end."""
    at = rows.select(_MAY_CHANGE.arg_true()).to_series().to_numpy().astype(int)
    before, since = (rows[name].to_numpy()[at].astype(int) for name in ("before", "since"))
    return at - before.clip(max=GAMES_BEFORE), at, at + since


def _between(values: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    sums = np.r_[0, values.cumsum()]
    return np.asarray(sums[end] - sums[start])


def changed_play(rows: pl.DataFrame, pool: Pool) -> pl.DataFrame:
    """The mean reading since one of its latest games, against that of those just before."""
    rows, spread, settings = (
        _careers(rows.drop_nulls("performance")),
        pool.scale.spread,
        pool.settings,
    )
    (first, at, end), (performance, noise) = (
        _windows(rows),
        (x.to_numpy() for x in rows["performance", "noise"]),
    )
    spans = (first, at), (at, end)
    weights = [_between(noise**-2, *each) for each in spans]
    was, now = (
        _between(performance / noise**2, *x) / w for x, w in zip(spans, weights, strict=True)
    )
    times = rows["played_at"].dt.epoch("d").to_numpy()
    years = np.nan_to_num((times[end - 1] - times[first]) / 365)
    drift = settings["game_drift"] ** 2 * (end - first) + settings["year_drift"] ** 2 * years
    deviation = np.sqrt((1 / weights[0] + 1 / weights[1]) / spread**2 + drift + USUAL_CHANGE**2)
    evidence = _log_ratios((now - was) / spread, deviation, np.r_[GAPS, -GAPS], TAILS_OF_A_CHANGE)
    starts = rows[at]["player_id", "mode", "before", "since"]
    return _likeliest_change(starts.with_columns(evidence=evidence, was=was, now=now))


def changed_results(rows: pl.DataFrame) -> pl.DataFrame:
    """The same by results, in the games that were not read."""
    rows = _careers(rows.filter(pl.col("performance").is_null()).drop_nulls("outcome"))
    _, at, end = _windows(rows)
    sums = [_between(each, at, end) for each in _log_odds_ratios(rows, np.r_[LOGITS, -LOGITS])]
    scored, expected = (_between(x.to_numpy(), at, end) for x in rows["outcome", "win_probability"])
    evidence = scipy.special.logsumexp(sums, 0) - np.log(len(sums))
    starts = rows[at]["player_id", "mode", "before", "since"]
    return _likeliest_change(
        starts.with_columns(evidence=evidence, scored=scored, expected=expected)
    )


def throws_games(rows: pl.DataFrame, pool: Pool) -> pl.DataFrame:
    """Among its latest games, the play in those that it lost against that in the others."""
    keys, spread, is_lost = ["player_id", "mode"], pool.scale.spread, pl.col("outcome") < 0.5
    rows = _careers(rows.drop_nulls(["performance", "outcome"])).filter(
        pl.col("since") <= GAMES_SINCE
    )
    others = rows.filter(~is_lost).group_by(keys).agg(usual=pl.mean("performance"), others=pl.len())
    lost = rows.filter(is_lost).join(
        others.filter(pl.col("others") > FEWEST_GAMES), keys, nulls_equal=True
    )
    deviation = (lost["noise"] * (1 + 1 / lost["others"]).sqrt()).to_numpy() / spread
    surprise = (lost["usual"] - lost["performance"]).to_numpy() / spread
    ratios = _log_ratios(surprise, deviation, GAPS[2:], TAILS_OF_A_GAME)
    evidence = np.logaddexp(np.log(1 - THROWN_SHARE), np.log(THROWN_SHARE) + ratios)
    is_thrown = pl.col("evidence") > 0
    accounts = (
        lost.with_columns(evidence=evidence)
        .group_by(keys)
        .agg(
            pl.sum("evidence"),
            pl.first("usual"),
            thrown=is_thrown.sum(),
            performance=pl.col("performance").filter(is_thrown).mean(),
            game_ids=pl.col("game_id").filter(is_thrown),
        )
    )
    return accounts.filter(pl.col("thrown") >= FEWEST_GAMES)
