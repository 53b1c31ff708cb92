{{ moves_with_facts(ref('stg_leduc_holdem__facts')) }}
