{{ config(materialized='view', persist_docs={}) }}

{{ facts_of_game('NAME') }}
