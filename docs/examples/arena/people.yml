game: arena
source: people
per: seat
id: match
played_at: started
player: player
rating: mmr
team: side
score: won
telemetry: [apm, accuracy, idle_s, kills]
not_features: [kills]
