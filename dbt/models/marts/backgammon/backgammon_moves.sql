{{ moves_with_facts(ref('stg_backgammon__facts')) }}
