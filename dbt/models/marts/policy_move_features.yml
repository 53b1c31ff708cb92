models:
  - name: policy_move_features
    description: >
      One row per move that a person chose, once a model has a people's policy. Weak and strong are
      one standard deviation below and above the mean of the people that it was learnt from.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds: {arguments: {condition: policy_log_likelihood <= 0}}
    columns:
      - name: policy
        description: The version of the people's policy.
      - name: policy_log_ratio
        description: The log of how much likelier a strong player is to play the move than a weak one.
      - name: policy_early_log_ratio
        description: The same in a game's first ten plies, and null later.
      - name: policy_log_likelihood
        description: The log of the chance that an average player plays the move.
      - name: policy_information
        description: >
          How much the choice could tell of skill, whichever move was played: about its Fisher
          information.
