{{ config(materialized='view') }}

{{ facts_of_game('NAME') }}
