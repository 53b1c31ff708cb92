# Matches of RD2L, an amateur Dota 2 league, from rd2leu/staff-scripts on GitHub.
game: dota
source: rd2l
per: seat
id: match_id
played_at: start_time
player: account_id
team: {column: isRadiant, values: {true: radiant, false: dire}}
rating: mmr
score: win
tags: [season]
# Left out: `division`, which gives the rating away; `win`; `hero_id`, which is no quantity; and
# four columns that are always 0.
telemetry: [
  duration, obs_placed, sen_placed, camps_stacked, rune_pickups, firstblood_claimed,
  teamfight_participation, towers_killed, roshans_killed, stuns, pings, kills, deaths, assists,
  last_hits, denies, gold_per_min, xp_per_min, net_worth, hero_damage, tower_damage, hero_healing,
  kda, neutral_kills, courier_kills, observer_kills, ancient_kills, buyback_count, life_state_dead,
  max_hero_hit, max_mins_no_lh, avg_obs_dur, repeated_obs, bought_rapier, bought_consumables,
  used_blood_grenade, used_enchanted_mango, used_smoke_of_deceit, used_blink, used_armlet,
  used_revenants_brooch, used_pirate_hat, trees_quelled, runes_bounty, runes_wisdom, runes_6min,
  kill_streak, blood_inflicted, lotuses_stolen, uses_high_five, uses_portal, cosmetics_count,
  cosmetics_immortals, bought_tranquil_boots, bought_travel_boots, bought_travel_boots_2,
  bought_phase_boots, bought_boots, bought_arcane_boots, bought_power_treads,
  bought_guardian_greaves, bought_boots_of_bearing, bought_wind_lace, bought_tpscroll,
  bought_slippers, bought_boots_of_elves, used_tpscroll]
# It is the match's, and not one player's.
not_features: [duration]
