{{ config(materialized='by_game') }}

{{ moves_with_facts(ref('stg_connect_four__facts')) }}
