{{ config(materialized='by_game') }}

{{ moves_with_facts(ref('stg_leduc_holdem__facts')) }}
