{{ config(materialized='by_game') }}

with facts as (
    select
        *,
        trick_no = 0 as is_call,
        trick_no > 0 and n_legal > 1 as is_choice,
        took or partner_was_winning as leaves_team_winning
    from {{ ref('stg_belote__facts') }}
)

select
    game,
    source,
    game_id,
    ply,
    if(is_call, bid_value > 0, null) as made_bid,
    if(is_call, doubled, null) as did_double,
    nullif(bid_value, 0) as bid_size,
    if(bid_value > 0, bid_value > makeable_points, null) as overbid,
    overbid::integer * (bid_value - makeable_points) as overbid_points,
    if(bid_value > 0 and not partner_bid_suit, suit_length + suit_honours, null) as bid_strength,
    if(is_call and suit_length + suit_honours >= 5, bid_value = 0, null) as passed_good_suit,
    if(is_choice, loss, null) as points_lost,
    if(is_choice and place_in_trick = 1, loss, null) as points_lost_leading,
    if(is_choice and place_in_trick = 4, loss, null) as points_lost_last,
    if(is_choice and place_in_trick = 1, is_master, null) as led_master,
    if(is_choice and place_in_trick = 1 and is_taking, is_trump, null) as drew_trumps,
    if(is_choice and place_in_trick = 1 and not is_taking, is_trump, null) as defence_led_trump,
    if(
        is_choice and place_in_trick > 1 and had_plain_choice,
        is_trump and (partner_was_winning or not took),
        null
    ) as wasted_trump,
    if(
        is_choice and place_in_trick > 1 and not leaves_team_winning,
        card_points - least_points,
        null
    ) as points_fed,
    if(is_choice and place_in_trick = 4 and leaves_team_winning, most_points - card_points, null)
        as points_withheld,
    if(is_choice and could_take and not partner_was_winning, took, null) as took_trick
from facts
