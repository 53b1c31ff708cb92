{{ config(materialized='by_game') }}

{{ moves_with_facts(ref('stg_belote__facts')) }}
