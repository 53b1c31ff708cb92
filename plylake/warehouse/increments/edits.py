"""Changing a table's rows by writing as little as possible.

New rows go into new parts, and a part is written again only if rows leave it.
"""

import secrets
from dataclasses import dataclass

from plylake.warehouse.catalog import Connection, has_rows, select_as
from plylake.warehouse.copying import columns_of
from plylake.warehouse.marts.builds import Log, Mart, Part, Parts, State

SMALL_BYTES, MOST_SMALL_PARTS = 2**23, 8  # more are merged
LOGGED = ("game", "source", "player_id", "game_id", "observation_id")
_ORDER = ("game", "source", "game_id", "seat", "n_moves", "observation_id")

_DIFFER = """
    create or replace temp table _new as select *, {hash} as _hash from ({new});
    create or replace temp table _differ as
    select _hash from (select _hash, -1 as n from _old union all select _hash, 1 from _new)
    group by _hash having sum(n) != 0;
    insert into _log
    select {logged} from _old semi join _differ using (_hash)
    union select {logged} from _new semi join _differ using (_hash);
"""


def row_hash(excluded: str = "") -> str:
    columns = f"* exclude ({excluded})" if excluded else "*"
    return f"hash(hash(*columns({columns})))"


def new_state(signature: str) -> State:
    return State(signature=signature, epoch=secrets.token_hex(8))


@dataclass(frozen=True)
class Share:
    """What one connection did of an edit."""

    added: list[Part]
    noted: dict[str, str]  # a query for the rows of each of its temporary tables


class Edit:
    """The connection is its own, since it makes temporary tables."""

    def __init__(self, marts: Connection, parts: Parts, old: Mart) -> None:
        self._marts, self._parts, self._old = marts, parts, old
        self._added: list[Part] = []
        self.logged = ", ".join(each for each in LOGGED if each in old.columns)
        marts.execute(
            f"""create temp table _leaving (_part varchar, _row bigint);
            create temp table _log as select {self.logged} from ({select_as(old.columns)})"""
        )

    def _write(self, select: str) -> Part:
        return self._parts.write(self._marts, select, self._old.columns)

    def add(self, select: str) -> Part:
        self._added.append(self._write(select))
        return self._added[-1]

    def add_slice(self, select: str) -> Part:
        """In order, ids take a third of the room. A game's moves come together as it is."""
        columns = self._old.columns
        keys = ", ".join(each for each in _ORDER if each in columns)
        return self.add(select if "ply" in columns else f"from ({select}) order by {keys}")

    def delete(self, select: str) -> None:
        """`select` gives some of the old rows, with their places."""
        self._marts.execute(f"insert into _leaving select _part, _row from ({select})")

    def replace(self, old: str, new: str) -> None:
        """Put a slice's rows in place of its old ones, and note those that differ in `_log`."""
        marts, logged = self._marts, self.logged
        marts.execute(
            f"""create or replace temp table _old as
            select _part, _row, {logged}, {row_hash("_part, _row")} as _hash from ({old})"""
        )
        if not marts.execute("from _old limit 1").fetchall():
            added = self._parts.select(self._old, [self.add_slice(new)])
            marts.execute(f"insert into _log select distinct {logged} from ({added})")
            return
        marts.execute(_DIFFER.format(new=new, hash=row_hash(), logged=logged))
        self.delete("from _old semi join _differ using (_hash)")
        self.add_slice("from _new where _hash in (from _differ)")

    def handed_over(self) -> Share:
        filled = (name for name in ("_leaving", "_log") if has_rows(self._marts, f"from {name}"))
        return Share(self._added, {x: self._parts.kept(self._marts, f"from {x}") for x in filled})

    def take_over(self, share: Share) -> None:
        self._added += share.added
        for name, rows in share.noted.items():
            self._marts.execute(f"insert into {name} {rows}")

    def _without_leavers(self) -> list[Part]:
        query = "select _part, count(*) from _leaving group by _part"
        leaving, kept = dict(self._marts.execute(query).fetchall()), []
        for part in self._old.parts:
            if part.name not in leaving:
                kept.append(part)
            elif leaving[part.name] < part.rows:
                gone = f"select _row from _leaving where _part = '{part.name}'"
                rows = self._parts.placed(self._old, self._parts.paths([part]))
                kept.append(self._write(f"from ({rows}) where _row not in ({gone})"))
        return kept

    def _merged(self, parts: list[Part]) -> list[Part]:
        small = [part for part in parts if part.bytes < SMALL_BYTES]
        if len(small) <= MOST_SMALL_PARTS:
            return parts
        large = [part for part in parts if part.bytes >= SMALL_BYTES]
        return [*large, self._write(self._parts.select(self._old, small))]

    def _with_log(self, state: State) -> State:
        query = "select distinct coalesce(game::varchar, '') from _log order by 1"
        if not (games := [game for (game,) in self._marts.execute(query).fetchall()]):
            return state
        part = self._parts.write(self._marts, "from _log", columns_of(self._marts, "from _log"))
        log = Log(version=state.version + 1, games=games, part=part)
        return state.model_copy(update={"version": log.version, "logs": [*state.logs, log]})

    def finish(self, state: State) -> Mart:
        """The table as it is now. Files that it no longer has are left for `sweep`."""
        parts = [*self._without_leavers(), *self._added]
        parts = self._merged([part for part in parts if part.rows]) or parts[:1]
        return self._old.model_copy(
            update={
                "parts": parts or [self._write(select_as(self._old.columns))],
                "state": self._with_log(state),
            }
        )
