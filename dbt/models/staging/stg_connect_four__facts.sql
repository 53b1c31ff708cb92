{{ current_facts(source('lake', 'connect_four_facts')) }}
