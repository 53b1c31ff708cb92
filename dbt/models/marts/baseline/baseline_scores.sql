{{ axis_scores(ref('baseline_players'), 'game, source, cohort') }}
