{{ config(tags=['features']) }}

{{ plylake.means_over_first_moves(ref('centre_moves')) }}
