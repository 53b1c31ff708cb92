with steps as (
    select * from {{ ref('int_steps') }}
    where career_move_no is not null
),

budgets as (select * from {{ ref('int_move_budgets') }}),

-- The difference stays the same along each unbroken run of steps.
runs as (
    select
        *,
        career_move_no - row_number() over (
            partition by game, source, player_id order by career_move_no
        ) as run_no
    from steps
),

starts as (
    select
        *,
        max(career_move_no) over (partition by game, source, player_id, run_no) as run_ends_at
    from runs
    qualify move_no = 1
)

select
    (
        md5_number(concat_ws(':', starts.game_id, starts.seat, starts.ply, budgets.n_moves)) >> 65
    )::bigint as observation_id,
    starts.game,
    starts.source,
    starts.player_id,
    starts.game_id,
    starts.seat,
    budgets.n_moves,
    starts.unit,
    starts.judge,
    starts.career_move_no as first_career_move_no
from starts
inner join budgets
    on
        starts.unit = budgets.unit
        and starts.career_move_no + budgets.n_moves - 1 <= starts.run_ends_at
