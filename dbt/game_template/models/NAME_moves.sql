{{ config(materialized='by_game') }}

{{ moves_with_facts(ref('stg_NAME__facts')) }}
