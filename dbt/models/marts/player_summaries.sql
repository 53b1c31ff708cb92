{{ config(materialized='by_player', enabled=not installed_games.specs().taken) }}

select
    game,
    source,
    player_id,
    min(name) as name,
    bool_or(is_agent) as is_agent,
    count(distinct game_id) as n_games,
    count(*) filter (result = 'win') as n_wins,
    count(*) filter (result = 'draw') as n_draws,
    count(*) filter (result = 'loss') as n_losses,
    avg(score)::float as mean_score,
    arg_max(rating, (played_at is not null, played_at, source_order, seat)) as rating,
    avg(opponent_rating)::float as opponent_rating,
    avg(mean_loss)::float as mean_loss,
    min(played_at) as first_played_at,
    max(played_at) as last_played_at
from {{ ref('seat_summaries') }}
where player_id is not null
group by game, source, player_id
