with ratings as (
    select * from {{ ref('stg_ratings') }}
    where method = 'bradley_terry'
    qualify as_of = max(as_of) over (partition by game, source)
),

agents as (
    select * from {{ ref('stg_players') }}
    where family is not null
)

select
    ratings.game,
    ratings.source,
    ratings.player_id,
    agents.name,
    agents.family,
    agents.dials,
    ratings.rating,
    ratings.low,
    ratings.high,
    ratings.n_games,
    ntile({{ var('tiers') }}) over (
        partition by ratings.game, ratings.source order by ratings.rating, agents.name
    ) as tier
from ratings
inner join agents
    on
        ratings.game = agents.game
        and ratings.source = agents.source
        and ratings.player_id = agents.player_id
