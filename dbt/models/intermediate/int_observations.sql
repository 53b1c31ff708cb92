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
),

by_moves as (
    select
        starts.*,
        budgets.n_moves,
        null::integer as n_whole_games
    from starts
    inner join budgets
        on
            budgets.unit in (starts.unit, 'move of ' || starts.game)
            and starts.career_move_no + budgets.n_moves - 1 <= starts.run_ends_at
),

game_ends as (
    select
        *,
        row_number() over career as game_no,
        least(lead(career_move_no) over career - 1, run_ends_at) as ends_at
    from starts
    where not is_agent and 'whole ' || game in (select budgets.unit from budgets)
    window career as (partition by game, source, player_id, run_no order by career_move_no)
),

by_games as (
    select
        first_games.*,
        last_games.ends_at - first_games.career_move_no + 1 as n_moves,
        budgets.n_moves as n_whole_games
    from game_ends as first_games
    inner join budgets on 'whole ' || first_games.game = budgets.unit
    inner join game_ends as last_games
        on
            first_games.game = last_games.game
            and first_games.source = last_games.source
            and first_games.player_id = last_games.player_id
            and first_games.run_no = last_games.run_no
            and first_games.game_no + budgets.n_moves - 1 = last_games.game_no
),

observations as (
    select * from by_moves
    union all by name
    select * from by_games
)

select
    (md5_number(concat_ws(':', game_id, seat, ply, n_moves, n_whole_games)) >> 65)::bigint
        as observation_id,
    game,
    source,
    player_id,
    game_id,
    seat,
    n_moves,
    n_whole_games,
    unit,
    judge,
    career_move_no as first_career_move_no
from observations
