with ratings as (select * from {{ ref('stg_ratings') }}),

games as (select * from {{ ref('stg_games') }}),

seats as (select * from {{ ref('stg_seats') }}),

agents as (
    select * from {{ ref('stg_players') }}
    where family is not null
),

fitted as (
    select * from ratings
    where method = 'bradley_terry'
    qualify as_of = max(as_of) over (partition by game, source)
),

supplied as (
    select
        seats.game,
        seats.source,
        seats.player_id,
        seats.rating,
        'stated' as method,
        games.played_at as as_of,
        games.source_order
    from seats
    semi join agents
        on
            seats.game = agents.game
            and seats.source = agents.source
            and seats.player_id = agents.player_id
    inner join games on seats.game_id = games.game_id
    where seats.rating is not null
    union all by name
    select
        agents.game,
        agents.source,
        agents.player_id,
        ratings.rating,
        ratings.method,
        ratings.as_of
    from ratings
    inner join agents on ratings.game = agents.game and ratings.player_id = agents.player_id
    where ratings.method != 'bradley_terry'
),

-- A bot's strength is fixed, so the last word on it is the best informed.
latest as (
    select * exclude (source_order) from supplied
    qualify
        row_number() over (
            partition by game, source, player_id, method
            order by as_of desc nulls last, source_order desc nulls last, rating desc
        ) = 1
    union all by name
    select * from fitted
)

select latest.*
from latest
semi join agents
    on
        latest.game = agents.game
        and latest.source = agents.source
        and latest.player_id = agents.player_id
