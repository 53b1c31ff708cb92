with moves as (select * from {{ ref('stg_moves') }}),

telemetry as (select * from {{ ref('int_feature_telemetry') }}),

from_telemetry as (
    select
        game,
        source,
        bool_or(ply is not null) as by_move
    from telemetry
    group by game, source
),

from_moves as (
    select
        game,
        source,
        bool_or(action is not null) as has_rules,
        bool_or(think_ms is not null) as is_timed
    from moves
    group by game, source
),

sources as (
    select
        coalesce(from_telemetry.game, from_moves.game) as game,
        coalesce(from_telemetry.by_move, nullif(from_moves.is_timed, false)) as by_move,
        coalesce(from_moves.has_rules, false) as has_rules
    from from_telemetry
    full join from_moves
        on from_telemetry.game = from_moves.game and from_telemetry.source = from_moves.source
)

-- Bots and people must be read alike, so one source with only whole games decides for them all.
select
    game,
    if(bool_and(by_move), 'move', 'game') as unit
from sources
group by game
having count(by_move) > 0 and not bool_or(has_rules)
