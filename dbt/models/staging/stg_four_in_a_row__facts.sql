{{ current_facts(source('lake', 'four_in_a_row_facts')) }}
