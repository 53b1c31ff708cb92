# People against Woogles's bots, from Kaggle by way of praveenpkay/Scrabble-Rating-Prediction.
game: scrabble
source: woogles
ladder: false
id: game_id
# People choose their bot, so its name and rating give theirs away. Its seat has neither.
tags: {time_control: time, bot: nickname1, bot_rating: rating1}
seats:
  - {agent: true, payoff: score1}
  - player: nickname2
    agent: starts_with(nickname2, 'bot')
    # A new account has 1500.
    rating: nullif(rating2, 1500)
    payoff: score2
    telemetry: {points: score2, max_points: max2, median_points: median2, sum_points: sum2}
