{{ config(materialized='by_game') }}

{{ moves_with_facts(ref('stg_backgammon__facts')) }}
