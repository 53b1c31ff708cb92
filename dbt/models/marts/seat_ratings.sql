{{ config(materialized='by_game') }}

with games as (select * from {{ ref('stg_games') }}),

-- A fit is on its own ladder's scale, so it comes only through `tiers`.
ratings as (
    select * from {{ ref('stg_ratings') }}
    where method != 'bradley_terry'
),

tiers as (select * from {{ ref('tiers') }}),

seats as (
    select
        seats.*,
        games.played_at,
        games.source_order
    from {{ ref('stg_seats') }} as seats
    inner join games on seats.game_id = games.game_id
),

lists as (
    select distinct
        game,
        source,
        method,
        as_of
    from ratings
),

days as (
    select distinct
        game,
        played_at::date as played_on
    from games
),

-- The list is chosen first, and the player is looked up in it. Somebody missing from the nearest
-- list is unrated, not rated from an older one. An undated game takes the newest list.
nearest_lists as (
    select
        lists.*,
        days.played_on,
        coalesce(abs(days.played_on - lists.as_of::date), 0) as age_days
    from days
    inner join lists on days.game = lists.game
    qualify row_number() over (
        partition by days.game, days.played_on, lists.source, lists.method
        order by age_days asc, lists.as_of desc
    ) = 1
),

listed as (
    select
        seats.game_id,
        seats.seat,
        ratings.rating,
        ratings.method,
        ratings.as_of
    from seats
    inner join ratings on seats.game = ratings.game and seats.player_id = ratings.player_id
    inner join nearest_lists as nearest
        on
            ratings.game = nearest.game
            and ratings.source = nearest.source
            and ratings.method = nearest.method
            and ratings.as_of is not distinct from nearest.as_of
            and seats.played_at::date is not distinct from nearest.played_on
    where nearest.age_days <= {{ var('max_rating_age_days') }}
    qualify row_number() over (
        partition by seats.game_id, seats.seat
        order by nearest.age_days, ratings.source, ratings.method
    ) = 1
)

select
    seats.game,
    seats.source,
    seats.game_id,
    seats.seat,
    seats.player_id,
    seats.is_agent,
    seats.played_at,
    seats.source_order,
    tiers.tier,
    coalesce(tiers.rating, seats.rating, listed.rating) as rating,
    coalesce(
        tiers.rating_method, if(seats.rating is null, listed.method, 'stated')
    ) as rating_method,
    case
        when tiers.rating is not null then tiers.rating_as_of
        when seats.rating is not null then seats.played_at
        else listed.as_of
    end as rating_as_of
from seats
left join listed on seats.game_id = listed.game_id and seats.seat = listed.seat
left join tiers
    on seats.game = tiers.game and seats.source = tiers.source and seats.player_id = tiers.player_id
