{{ current_facts(source('lake', 'backgammon_facts')) }}
