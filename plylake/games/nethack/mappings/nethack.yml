# NetHack's xlogfiles. A line has no id, so it is known by all its fields.
game: nethack
format: xlogfile
files: ["*.xlogfile", "*.xlog", "xlogfile*"]
optional: [mode]
types: {flags: text, mode: text}
# Nobody can die in wizard mode (flag 1) or explore mode (2). Some variants name the mode instead.
where: >
  coalesce(try_cast(flags as ubigint), 0) & 3 = 0
  and coalesce(mode, 'normal') not in ('wizard', 'debug', 'explore', 'discover')
played_at: coalesce(nullif(starttime, 0), if(birthdate > 19000000, birthdate, null))
tags: [version, role, race, gender, align, death]
seats:
  - player: name
    payoff: points
telemetry: [points, turns, realtime, maxlvl, deathlev, maxhp]
not_features: [points, maxlvl, deathlev, maxhp]
