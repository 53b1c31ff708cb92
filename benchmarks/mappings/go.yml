# 9 × 9 Go from online-go.com, by way of Gregory-Eales/teeny-go on GitHub.
extends: sgf
source: ogs
# Its programs are opponents that people met, and are not trained on.
ladder: false
seats:
  - seat: {value: black}
    player: PB
    agent: starts_with(PB, 'bot')
    rating: black_rating
    payoff: margin
  - seat: {value: white}
    player: PW
    agent: starts_with(PW, 'bot')
    rating: white_rating
    payoff: 0 - margin
