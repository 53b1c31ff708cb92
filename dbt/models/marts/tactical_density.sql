select
    game,
    source,
    is_agent,
    tier,
    phase,
    players,
    sum(n_positions)::bigint as n_positions,
    sum(n_with_win) / sum(n_positions) as win_available_share,
    sum(n_with_risk) / nullif(sum(n_with_known_risk), 0) as can_blunder_share,
    sum(n_costly) / nullif(sum(n_with_known_cost), 0) as costly_share
from {{ ref('int_density') }}
group by game, source, is_agent, tier, phase, players
