metrics: [points, turns, realtime]
speed: turns / nullif(realtime, 0)
efficiency: points / nullif(turns, 0)
# NetHack has no ratings, so its label is made of points.
points: points
counts: turns >= 100 and realtime >= 10 and points between 0 and 1e7
min_games: 20
