"""What two of the dbt project's macros come to, for the few games of an estimate.

DuckDB takes a tenth of a millisecond to set up each join, however few rows it has, and these make
twenty of them. They only pick and average rows, so no feature is defined here. SQL that differs
from theirs in more than layout and comments runs as it is.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plylake.warehouse.features import OBSERVATIONS, STEPS

Move = tuple[int, int]  # `game_id` and `ply`

_NAME = r'"(?:[^"]|"")+"'
_MEAN = re.compile(rf"avg\(features\.({_NAME})::double\)::float as ({_NAME}),")
_MEANS_OVER_FIRST_MOVES = f"""
    select observations.observation_id, observations.game, observations.source,
        observations.player_id, observations.game_id, observations.seat, observations.n_moves,
        means.* exclude (observation_id)
    from ( select wanted.observation_id, MEANS from (
        select observation_id, hash(game, source, player_id) as career,
            unnest(range(first_career_move_no, first_career_move_no + n_moves)) as step
        from {OBSERVATIONS}
    ) as wanted inner join (
        select hash(steps.game, steps.source, steps.player_id) as "of career",
            steps.career_move_no as "at step", COLUMNS
        from {STEPS} as steps inner join RELATION as features
            on steps.game_id = features.game_id and steps.ply = features.ply
    ) as features on wanted.career = features."of career" and wanted.step = features."at step"
    group by wanted.observation_id ) as means
    inner join {OBSERVATIONS} as observations on means.observation_id = observations.observation_id
"""
_OF_MEANS = re.compile(
    re.escape(" ".join(_MEANS_OVER_FIRST_MOVES.split()))
    .replace("MEANS", rf"(?:{_MEAN.pattern} ?)+")
    .replace("COLUMNS", rf"(?:features\.{_NAME}, ?)+")
    .replace("RELATION", rf"(?P<relation>{_NAME}(?:\.{_NAME})+)")
)
# An estimate is given the facts of one judge and of one policy.
_OF_THE_LATEST = re.compile(
    r'\swhere \(game, judge\) in \(select game, judge from "warehouse"."main"."stg_judges"\)\s*\Z'
    r"|\ssemi join policies on facts.game = policies.game and facts.policy = policies.policy\s*\Z"
)


class Means(NamedTuple):
    relation: str  # with a row for each move
    columns: dict[str, str]  # each feature's, in that; both are quoted


def for_one_judge(relation: str, select: str) -> str:
    return _OF_THE_LATEST.sub("", select) if '"."stg_' in relation else select


def means_in(select: str) -> Means | None:
    """What it averages, if it is `means_over_first_moves` and nothing else."""
    if not (found := _OF_MEANS.fullmatch(" ".join(re.sub(r"--.*", "", select).split()))):
        return None
    return Means(found["relation"], {mean: column for column, mean in _MEAN.findall(select)})


def averaged(
    rows: Sequence[tuple[int, int, list[float | None]]], observed: Sequence[Sequence[Move]]
) -> Iterator[list[float | None]]:
    """Over each observation's moves, as SQL's `avg`. A list is empty if none has a row."""
    of_move: dict[Move, list[list[float | None]]] = {}
    for game_id, ply, values in rows:
        of_move.setdefault((game_id, ply), []).append(values)
    for moves in observed:
        own = (values for move in moves for values in of_move.get(move, ()))
        known = ([x for x in column if x is not None] for column in zip(*own, strict=True))
        yield [sum(each) / len(each) if each else None for each in known]
