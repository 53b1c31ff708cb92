{{ current_facts(source('lake', 'belote_facts')) }}
