with moves as ({{ moves_with_facts(ref('stg_connect_four__facts')) }})

-- No judge values a Connect Four move yet.
select * exclude (best_action, best_move, best_value, loss, average_loss, n_better, is_exact)
from moves
