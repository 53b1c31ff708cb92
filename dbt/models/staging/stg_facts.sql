{{ current_facts(source('lake', 'facts')) }}
