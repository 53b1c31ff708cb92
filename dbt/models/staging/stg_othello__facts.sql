{{ current_facts(source('lake', 'othello_facts')) }}
