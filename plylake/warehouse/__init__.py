"""The schema, the lake, running dbt, and queries."""
