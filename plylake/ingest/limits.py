"""Sizes far above real use, past which input is refused at once. See docs/reference/formats.md."""

from typing import NamedTuple

from plylake.support.errors import PlylakeError

RECORD_BYTES = 4 * 2**20
COLUMNS = 2000
NESTING = 64  # of JSON values, and of variations in PGN
MOVES_PER_GAME = 100_000
SEATS_PER_GAME = 1000
MAPPING_BYTES = 2**18
WORKBOOK_PART_BYTES = 2**28  # of a workbook's shared strings and styles, which are held whole
BLANK_LINES = 2_000_000  # in a row. A spreadsheet may save all of its 1,048,576 rows
TRANSCRIPT_LINES = 1_000_000
REJECTS = 100_000
REJECTED_SHARE = 0.99


class Growth(NamedTuple):
    """How much a packed file may hold. Records that differ cost a byte or more each to pack."""

    unit: str
    free: int
    per_byte: int

    def check(self, name: str, count: int, packed_bytes: int, share: float = 1) -> None:
        """An archive's members each have their `share` of what is free."""
        if count > self.free * share + self.per_byte * packed_bytes:
            raise PlylakeError(
                f"{name} unpacks to more than {self.per_byte:,} {self.unit} for each of its bytes, "
                "which is the limit. Check the file. If it is sound, save it as plain text."
            )


UNPACKED = Growth("bytes", 2**25, 5000)
WORKBOOK = Growth("bytes", 2**25, 100)
LINES = Growth("lines", 2_000_000, 50)
ROWS = LINES._replace(unit="rows")
CELLS = Growth("cells", 20_000_000, 1000)


def is_mostly_rejects(rejected: int, read: int) -> bool:
    return rejected > max(REJECTS, REJECTED_SHARE * read)
