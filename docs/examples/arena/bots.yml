game: arena
source: bots
per: seat
id: match
played_at: started
player: player
agent: true
team: side
score: won
telemetry: [apm, accuracy, idle_s, kills]
not_features: [kills]
