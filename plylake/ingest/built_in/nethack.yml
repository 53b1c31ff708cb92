# NetHack's xlogfiles. A line has no id, so it is known by all its fields.
game: nethack
format: xlogfile
files: ["*.xlogfile", "*.xlog", "xlogfile*"]
played_at: nullif(starttime, 0)
tags: [version, role, race, gender, align, death]
seats:
  - player: name
    payoff: points
telemetry: [points, turns, realtime, maxlvl, deathlev, maxhp]
not_features: [points, maxlvl, deathlev, maxhp]
