{{ current_facts(source('lake', 'leduc_holdem_facts')) }}
