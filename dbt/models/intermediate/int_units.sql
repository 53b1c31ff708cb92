with movers as (select * from {{ ref('int_movers') }}),

telemetry as (select * from {{ ref('int_telemetry_names') }}),

barred as (select * from {{ ref('int_barred_telemetry') }}),

from_telemetry as (
    select
        telemetry.game,
        telemetry.source,
        bool_or(telemetry.by_move) as by_move
    from telemetry
    anti join barred on telemetry.game = barred.game and telemetry.name = barred.name
    group by telemetry.game, telemetry.source
),

from_moves as (
    select
        game,
        source,
        bool_or(has_rules) as has_rules,
        bool_or(is_timed) as is_timed,
        bool_or(is_named) as is_named
    from movers
    group by game, source
),

sources as (
    select
        coalesce(from_telemetry.game, from_moves.game) as game,
        coalesce(from_telemetry.by_move, nullif(from_moves.is_timed or from_moves.is_named, false))
            as by_move,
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
