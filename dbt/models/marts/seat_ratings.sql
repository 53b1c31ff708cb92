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

-- A whole list has at least half of the players that its source has ever rated. Any other is a
-- supplement, such as the day's changes, and says nothing of those whom it leaves out.
entries as (
    select
        *,
        2 * count(*) over (partition by game, source, method, as_of)
        >= count(distinct player_id) over (partition by game, source, method) as is_whole
    from ratings
),

lists as (
    select distinct
        game,
        source,
        method,
        as_of
    from entries
    where is_whole
),

days as (
    select distinct
        game,
        played_at::date as played_on
    from games
),

-- The whole list is chosen first, and the player is looked up in it. Somebody missing from the
-- nearest is not rated from an older one. An undated game takes the newest list.
nearest_lists as (
    select
        lists.*,
        days.played_on
    from days
    inner join lists on days.game = lists.game
    qualify row_number() over (
        partition by days.game, days.played_on, lists.source, lists.method
        order by coalesce(abs(days.played_on - lists.as_of::date), 0) asc, lists.as_of desc
    ) = 1
),

candidates as (
    select
        seats.game_id,
        seats.seat,
        entries.source,
        entries.rating,
        entries.method,
        entries.as_of,
        coalesce(abs(seats.played_at::date - entries.as_of::date), 0) as age_days
    from seats
    inner join entries on seats.game = entries.game and seats.player_id = entries.player_id
    left join nearest_lists as nearest
        on
            entries.game = nearest.game
            and entries.source = nearest.source
            and entries.method = nearest.method
            and entries.as_of is not distinct from nearest.as_of
            and seats.played_at::date is not distinct from nearest.played_on
    where not entries.is_whole or nearest.game is not null
),

listed as (
    select * from candidates
    where age_days <= {{ var('max_rating_age_days') }}
    qualify row_number() over (
        partition by game_id, seat order by age_days asc, source asc, method asc, as_of desc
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
