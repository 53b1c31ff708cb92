# A leaderboard as a table. The rating is `tr`, or `rating` in older ones, and -1 for the unranked.
game: tetrio
files: ["*.csv", "*.tsv", "*.xlsx", "*.parquet"]
per: player
player: username
rating: nullif(coalesce(tr, rating), -1)
method: tr
reject: if(coalesce(tr, rating) is null, 'the player has no `tr` or `rating`', null)
optional: [tr, rating, vs, glicko, rd, gamesplayed, gameswon]
telemetry: [apm, pps, vs, glicko, rd, gamesplayed, gameswon]
not_features: [glicko, rd, gamesplayed, gameswon]
---
# A leaderboard as the API gives it.
files: "*leaderboard*.json"
format: json
records: data.entries
per: player
player: username
rating: nullif(league.tr, -1)
method: tr
telemetry:
  apm: league.apm
  pps: league.pps
  vs: league.vs
  glicko: league.glicko
  rd: league.rd
  gamesplayed: league.gamesplayed
  gameswon: league.gameswon
not_features: [glicko, rd, gamesplayed, gameswon]
---
# A reply to a request for league records. Each round of a match is a game.
files: "*.json"
format: json
records: data.entries
unnest: {round: results.rounds}
id: [_id, _index]
match: _id
played_at: ts
tags: [gamemode]
optional: [extras.league]
seats:
  each: {p: round}
  player: p.username
  # The first entry is the rating before the match.
  rating: nullif(extras.league[p.id][1].tr, -1)
  place: not p.alive
  telemetry:
    apm: p.stats.apm
    pps: p.stats.pps
    vs: p.stats.vsscore
    garbage_sent: p.stats.garbagesent
    garbage_received: p.stats.garbagereceived
    lifetime_ms: p.lifetime
not_features: [garbage_sent, garbage_received, lifetime_ms]
