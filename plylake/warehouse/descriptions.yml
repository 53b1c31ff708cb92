# The lake's tables and the results, for the web app. "" is the table itself.
everywhere:
  game: The game, such as othello.
  source: The corpus or ladder that the row came from.
  batch: The folder of the lake that holds the row.
  game_id: The lake's id of the game that was played.
  player_id: A keyed hash of the player's name.
  seat: The seat. Seat 0 moves first.
  ply: The move's place in the game, from 0.
  is_agent: Whether the player is a program.
  played_at: When the game was played, in UTC.
  name: The player's name, if it was kept.
  mode: The mode of play, if the game has one.
  judge: The judge's version.
  policy: The version of the people's policy.
  chosen_at: When it came into use.
  n_moves: How many moves, or games, the model saw of each player.
  unit: What `n_moves` counts, move or game.
  method: The way of rating that is scored.
  n_players: How many players.
  n_games: How many games.
  n_observations: How many stretches of play were scored.
  n_rated: How many rated people set the scale.
  rho: Spearman's rank correlation between estimate and rating. 1 is the right order.
  accuracy: The share whose tier is exactly right.
  within_one: The share whose tier is right or one off.
  tier: The sixth by strength, from 1 (weakest) to 6.
  split: "What the model has not seen: the opponents, the agent, or its whole family or run."
  feature: The feature's name.
  low: The lower end of the 90% interval.
  high: The upper end of the 90% interval.
  deviation: The rating's standard deviation.
  mean_error: The mean distance between estimate and rating.
  log_loss: The error of the forecasts. Lower is better.
  study: The study's name.
games:
  "": One row per game played.
  source_game_id: Its id in the source.
  source_order: Its place in the source.
  match_id: The match that it belongs to.
  setup: The starting position, or null for the usual one.
  n_moves: Its moves, passes included.
  ending: "`finished` by the rules, or `unfinished` where the record stops before."
  tags: What else the record says, as a map.
seats:
  "": One row per seat in a game.
  team: The seat's team, from 0.
  rating: The player's rating, as the game's record states it.
  payoff: The result in the game's own unit, such as discs or chips.
  score: The result, from 0 for a loss to 1 for a win.
moves:
  "": One row per action.
  kind: play, pass, cube or bid.
  move_no: Counts the player's own moves from 1. Null for one that was no choice.
  action: The game's own number for the move.
  notation: The move as players write it.
  chance: The dice or cards that came just before it.
  think_ms: The milliseconds that it took.
  clock_ms: The milliseconds left on the clock after it.
telemetry:
  "": One row per value of a metric that a source supplies, for a player, game, seat or move.
  name: The metric.
  value: Its value.
  is_feature: Whether a model may learn from it.
  as_of: The date of a metric that is about a player.
ratings:
  "": One row per player, method and date.
  rating: The rating.
  method: The mapping's, or `bradley_terry` for a fit to results.
  as_of: The date of the rating.
players:
  "": One row per player whose name was kept, and per agent of a ladder.
  family: The kind of agent.
  training_run: The run that trained the agent.
  dials: The agent's settings, as a map.
rejects:
  "": One row per record that was refused.
  file: Its file.
  position: Its record or line, from 1.
  reason: Why.
judges: {"": One row per change of judge. The marts use the latest.}
policies: {"": One row per change of people's policy. The marts use the latest.}
policy_facts:
  "": One row per move that a person chose, and policy.
  weak_log_likelihood: The log of the chance that a weak player plays the move.
  middle_log_likelihood: The same for an average player.
  strong_log_likelihood: The same for a strong player.
erasures: {"": One row per erased player., erased_at: When.}
voids:
  "": One row each time that a game is made void, or let back in.
  is_void: Whether it is now void.
  changed_at: When. The latest counts.
regrets:
  "": One row per move that a study's reference network has valued.
  reference: The network's version.
  regret: Its value of its own move, less that of the move played.
facts:
  "": One row per judged move and judge.
  position_key: Equal for equal positions.
  n_legal: How many moves were legal.
  had_win: Whether some move won at once.
  took_win: Whether this one did.
  could_give_win: Whether some move let the opponent win at once.
  gave_win: Whether this one did.
  best_action: The judge's choice, as a number.
  best_move: The judge's choice, as players write it.
  best_value: What that is worth to the mover.
  loss: How much less the move played is worth.
  average_loss: The mean loss of all legal moves.
  n_better: How many moves were better.
  is_exact: Whether the search reached the end of the game.
  expected_loss: What a middling program would lose here.
  weak_likelihood: The chance that a weak program plays the move.
  middle_likelihood: The same for a middling one.
  strong_likelihood: The same for a strong one.
estimates:
  "": One row per person in a source, from `plylake rate`.
  games: The games that the model has read.
  moves: The moves that it has read.
  results: The results that count.
  rating: The running rating.
  smurf: Whether they play too well for a newcomer of the weaker half.
  weak_share: Of the weaker half, the most who look as strong.
  scale: The rating's scale.
  model_version: The model, if there was one.
  estimated_at: When.
rating_history:
  "": One row per seat, with the running rating before and after the game.
  game_no: The game's place in the order of rating, from 1.
  rating_before: The rating before the game.
  deviation_before: Its standard deviation.
  rating: The rating after the game.
  win_probability: The side's expected score, from earlier games only.
  score: The score that it got.
  reading: The skill that the model saw in this seat's play alone.
eval_agents:
  "": How well agents are rated, by moves seen and by split.
  likeliest_accuracy: The share whose likeliest tier is right.
  best_feature: The single feature that ranks best.
  best_feature_rho: Its rank correlation.
  interval_coverage: The share of true ratings inside the 90% interval.
  interval_width: The interval's mean width.
eval_people:
  "": How well people are ranked, by moves seen, method and activity.
  player_games: How many scored games these players have, or `all`, or `unseen`.
  low: The lower end of the 95% interval.
  high: The upper end of the 95% interval.
  n_seats: How many seats.
  since: The first day scored.
  until: The last day scored.
  label: Where the true ratings come from.
eval_labels:
  "": How well people are ranked, by how many rated people the model was trained on.
  worth_players: The rated people needed to match a model of agents.
eval_intervals:
  "": How often people's ratings lie in their intervals.
  players: All, or a fifth by rating or by estimate.
  coverage: The share inside the 90% interval.
  width: Its mean width.
eval_smurfs:
  "": How often the smurf flag is raised.
  rate: The rate that was asked for.
  weak_flagged: The share of the weaker half that is flagged.
  strong_flagged: The share of the strongest fifth that is flagged.
eval_launch:
  "": A launch replayed, in which `n_moves` counts games.
  worth_games: The games that results alone need to rank as well.
eval_forecasts:
  "": How well each rating system forecasts games.
  half: Both halves of the games, or the later.
  player_games: How many earlier games the players have had.
  accuracy: The share of winners that were forecast.
  settings: The system's tuned settings.
eval_calibration:
  "": Whether forecasts come true as often as they say.
  tenth: The tenth of the forecasts, from 1.
  forecast: Their mean.
  score: The mean score that followed.
eval_partners:
  "": What a partner's strength does to an estimate.
  whose: Whose tier it is, own or partner.
  estimate: The mean estimate.
  margin: Its 95% margin.
  score: The mean score.
eval_coverage:
  "": Whether people's features lie where the agents' do.
  share_inside: The share of people within the middle 99% of the agents.
eval_estimates:
  "": One estimate for each player who was scored.
  rating: Their true rating.
  estimate: From one stretch of play, drawn at random.
study_ladders:
  "": One row per game and study.
  elo_range: From the weakest checkpoint to the strongest.
  tier_gap: The Elo between neighbouring tiers.
  concordance: The share of pairs of checkpoints that are rated in training order.
  climbs_from: The games of self-play from which they beat the untrained network.
  training_games: The games of self-play in all.
study_accuracy:
  "": How often a study's model finds the tier.
  features: All, or the game's own.
  labels: Measured, or shuffled as a control.
study_ways:
  "": How well a model of one kind of ladder does on another.
  trained_on: The kind that it learnt from.
  tested_on: The kind that it is scored on.
