import pytest

from plylake.warehouse.dbt_errors import located

SOURCE = """\
{{ config(tags=['features']) }}
-- lost is the loss
select ply,
    lost * 2 as twice
from {{ ref('othello_move') }}
where {{ wrong }
order by
    ply
"""


@pytest.mark.parametrize(
    ("message", "line"),
    [
        (
            '  No "lost"\n  LINE 12:     lost * 2 as twice\n               ^',
            4,
        ),
        (
            '  No\n  LINE 9: ...t ply, lost * 2 as twice from "w"...\n                    ^',
            4,
        ),
        (" depends on a node named 'othello_move' which was not found", 5),
        ("  unexpected '}'\n    line 6\n      where {{ wrong }", 6),
        ("  No\n  LINE 20:     ply\n               ^", 8),
        ('  No "ply"', None),
        ("  Out of Memory Error", None),
    ],
)
def test_the_line_is_that_of_the_users_file(lake, message, line):
    path = lake.write("models/own.sql", SOURCE)
    message = f"Error in model own (models/own.sql)\n{message}"
    assert located(message, lake.folder) == f"{path}{f':{line}' if line else ''}\n{message}"


def test_a_fault_in_an_inlined_model_is_found_there(lake):
    lake.write("models/own.sql", "from {{ ref('inner') }}")
    path = lake.write("models/inner.sql", "{{ config(materialized='ephemeral') }}\nselect lost")
    message = "Error in model own (models/own.sql)\n  LINE 9: select lost\n                 ^"
    assert located(message, lake.folder).startswith(f"{path}:2\n")
