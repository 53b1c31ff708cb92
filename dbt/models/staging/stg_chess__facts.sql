{{ current_facts(source('lake', 'chess_facts')) }}
