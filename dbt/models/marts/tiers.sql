with labels as (select * from {{ ref('int_agent_labels') }}),

agents as (
    select
        *,
        count(*) over (partition by game, source) as n_agents
    from {{ ref('stg_players') }}
    where family is not null
),

candidates as (
    select
        labels.*,
        agents.name,
        agents.family,
        agents.dials,
        count(*) over (partition by labels.game, labels.source, labels.method)
        / agents.n_agents as share
    from labels
    inner join agents
        on
            labels.game = agents.game
            and labels.source = agents.source
            and labels.player_id = agents.player_id
),

-- A ladder has one scale. A supplied one comes before a fit, unless most bots lack it.
chosen as (
    select * from candidates
    qualify rank() over (
        partition by game, source
        order by method != 'bradley_terry' and share >= 0.5 desc, share desc, method asc
    ) = 1
),

cut as (
    select
        *,
        ntile({{ var('tiers') }}) over (partition by game, source order by rating, name) as tier
    from chosen
)

select
    game,
    source,
    player_id,
    name,
    family,
    dials,
    rating,
    low,
    high,
    n_games,
    -- Supplied labels, such as difficulty levels, are often equal, and equals share a tier.
    if(
        method = 'bradley_terry', tier, min(tier) over (partition by game, source, rating)
    ) as tier,
    method as rating_method,
    as_of as rating_as_of
from cut
