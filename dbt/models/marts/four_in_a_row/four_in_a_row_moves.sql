{{ config(materialized='by_game') }}

{{ moves_with_facts(ref('stg_four_in_a_row__facts')) }}
