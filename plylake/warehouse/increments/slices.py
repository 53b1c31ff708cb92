"""Reading one slice's rows of a large table, without reading the whole table for each slice."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

from plylake.support import storage
from plylake.warehouse.catalog import Connection, file_list, literal, some_files
from plylake.warehouse.copying import columns_of, stored

MOST_PASSES = 40  # over a table. Dealing its rows out to files costs about as much
BLOCK = 122_880  # rows, as in one of DuckDB's row groups

Rows = Callable[[int], str]  # a query for a slice, by its number
Blocks = list[tuple[int, int, int]]  # each with its slice and its file, by their numbers
Reader = Callable[[Sequence[Path], str], str]  # a query for some files' rows that pass a test


def _covering(blocks: Sequence[int]) -> str:
    """A test for the rows in these blocks of a file, by which DuckDB skips row groups."""
    runs = ([x for _, x in run] for _, run in groupby(enumerate(blocks), lambda x: x[1] - x[0]))
    spans = (f"between {run[0] * BLOCK} and {(run[-1] + 1) * BLOCK - 1}" for run in runs)
    return f"({' or '.join(f'file_row_number {span}' for span in spans)})"


class Slicer:
    """`folder` is for its files, which the caller deletes. `known` is shared between models.

    Queries that are `for_others` need none of this connection's temporary tables.
    """

    def __init__(
        self,
        marts: Connection,
        folder: Path,
        known: dict[object, Blocks],
        *,
        for_others: bool = False,
    ) -> None:
        self._marts, self._folder, self._known, self._for_others = marts, folder, known, for_others

    def dealt(self, select: str, passes: float) -> Rows:
        """`select` has each row's `_slice`, and would otherwise be run so many times."""
        if passes <= MOST_PASSES and not self._for_others:
            return lambda at: f"select * exclude (_slice) from ({select}) where _slice = {at}"
        columns = columns_of(self._marts, f"select * exclude (_slice) from ({select})")
        name = secrets.token_hex(4)
        with storage.adding_to(self._folder) as folder:
            self._marts.execute(
                f"""copy (select _slice, {stored(columns)} from ({select}))
                to {literal(str(folder / name))}
                (format parquet, compression zstd, compression_level 1, partition_by (_slice))"""
            )
            found = sorted(x.relative_to(folder) for x in (folder / name).glob("*/*.parquet"))
        files = {
            x.name: [self._folder / each for each in own]
            for x, own in groupby(found, lambda x: x.parent)
        }
        return lambda at: some_files(columns, files.get(f"_slice={at}", []))

    def _blocks(self, files: Sequence[Path], column: str, keys: str) -> Blocks:
        """Keys are hashes, so their own ranges rule nothing out. One pass finds their rows."""
        digest = self._marts.execute(
            f"select sum(hash({column}, _slice::int)) from {keys}"
        ).fetchall()
        query = f"""
            select distinct _slice, file_index, file_row_number // {BLOCK}
            from read_parquet({file_list(files)}, hive_partitioning = false)
            join {keys} using ({column}) order by all
        """
        if (asked := (*files, column, *digest)) not in self._known:
            self._known[asked] = self._marts.execute(query).fetchall() if files else []
        return self._known[asked]

    def of(self, files: Sequence[Path], read: Reader, column: str, keys: str, test: str) -> Rows:
        """The rows with a slice's keys, which pass `test`. `keys` has `column` and `_slice`."""
        found = self._blocks(files, column, keys)
        if (passes := len(found) / max(len({each[1:] for each in found}), 1)) > MOST_PASSES:
            rows = f"({read(files, 'true')}) as rows join {keys} using ({column})"
            return self.dealt(f"select rows.*, _slice from {rows}", passes)
        blocks: dict[int, dict[Path, list[int]]] = defaultdict(lambda: defaultdict(list))
        for at, file, block in found:
            blocks[at][files[file]].append(block)

        def select(at: int) -> str:
            alike = defaultdict(list)  # as thousands of small batches are
            for file, own in blocks[at].items():
                alike[_covering(own)].append(file)
            # Inside the union, DuckDB cannot put the test off until after the model's own joins.
            # Each branch hashes the keys again, which pays only where they are as few as games.
            inner, outer = (test, "true") if column == "game_id" else ("true", test)
            selects = (read(paths, f"{rows} and {inner}") for rows, paths in alike.items())
            return f"from ({' union all '.join(selects) or read(files[:1], 'false')}) where {outer}"

        return select
