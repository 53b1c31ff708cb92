"""From the workers' tables to batches in the lake, with each game stored once."""
