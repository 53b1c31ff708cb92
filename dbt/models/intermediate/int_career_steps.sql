{{ config(materialized='view') }}

with steps as (select * from {{ ref('int_steps') }}),

careers as (select * from {{ ref('int_careers') }})

select
    steps.*,
    careers.n_earlier_steps + steps.move_no as career_move_no
from steps
inner join careers
    on
        steps.game_id = careers.game_id
        and steps.seat = careers.seat
        and steps.player_id = careers.player_id
