{{ config(materialized='by_game', enabled='seat_summaries' not in installed_games.specs().taken) }}

with games as (select * from {{ ref('stg_games') }}),

players as (select * from {{ ref('stg_players') }}),

features as (select * from {{ ref('game_features') }}),

seats as (
    select
        rated.*,
        players.name,
        stated.score,
        stated.payoff,
        coalesce(stated.team, stated.seat) as team
    from {{ ref('seat_ratings') }} as rated
    inner join {{ ref('stg_seats') }} as stated
        on rated.game_id = stated.game_id and rated.seat = stated.seat
    left join players
        on
            rated.game = players.game
            and rated.source = players.source
            and rated.player_id = players.player_id
),

opponents as (
    select
        seats.game_id,
        seats.seat,
        if(count(*) = 1, min(other_seats.player_id), null) as opponent_id,
        if(count(*) = 1, min(other_seats.name), null) as opponent_name,
        avg(other_seats.rating)::float as opponent_rating,
        max(other_seats.score) as best_score
    from seats
    inner join seats as other_seats
        on seats.game_id = other_seats.game_id and seats.team != other_seats.team
    group by seats.game_id, seats.seat
),

first_moves as (
    select
        game_id,
        array_to_string(list_filter([
            {%- for ply in range(4) %}
                min(notation) filter (ply = {{ ply }}),
            {%- endfor %}
        ], lambda x: x is not null), ' ') as notations  -- noqa
    from {{ ref('stg_moves') }}
    where ply < 4
    group by game_id
)

select
    seats.game,
    seats.source,
    seats.game_id,
    seats.seat,
    seats.player_id,
    seats.name,
    seats.is_agent,
    seats.rating,
    opponents.opponent_id,
    opponents.opponent_name,
    opponents.opponent_rating,
    case sign(seats.score - coalesce(opponents.best_score, 1 - seats.score))
        when 1 then 'win'
        when 0 then 'draw'
        when -1 then 'loss'
    end as result,
    seats.score,
    seats.payoff,
    seats.played_at,
    seats.source_order,
    games.tags['speed'] as speed,
    games.tags['mode'] as mode,
    coalesce(games.tags['opening'], nullif(first_moves.notations, '')) as opening,
    features.mean_loss
from seats
inner join games on seats.game_id = games.game_id
left join opponents on seats.game_id = opponents.game_id and seats.seat = opponents.seat
left join first_moves on seats.game_id = first_moves.game_id
left join features on seats.game_id = features.game_id and seats.seat = features.seat
