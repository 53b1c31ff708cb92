with facts as (select * from {{ ref('stg_othello__facts') }}),

judges as (select * from {{ ref('int_judges') }})

select
    facts.game,
    facts.source,
    facts.game_id,
    facts.ply,
    facts.took_corner,
    facts.on_x_square,
    facts.on_c_square,
    facts.on_edge,
    facts.n_flipped,
    facts.own_mobility,
    facts.opponent_mobility,
    facts.own_frontier,
    facts.opponent_frontier,
    facts.corners_opened > 0 as gave_corner,
    facts.own_discs / (facts.own_discs + facts.opponent_discs) as disc_share,
    facts.own_frontier / nullif(facts.own_frontier + facts.opponent_frontier, 0) as frontier_share
from facts
inner join judges on facts.game = judges.game and facts.judge = judges.judge
