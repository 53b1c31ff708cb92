select observation_id
from {{ ref('observed_moves') }}
group by observation_id, n_moves
having count(*) != n_moves
