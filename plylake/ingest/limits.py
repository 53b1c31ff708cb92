"""Sizes far above real use, past which input is refused at once. docs/formats.md lists them."""

RECORD_BYTES = 4 * 2**20
COLUMNS = 2000
NESTING = 64  # of JSON values, and of variations in PGN
MOVES_PER_GAME = 100_000
SEATS_PER_GAME = 1000
MAPPING_BYTES = 2**18
WORKBOOK_PART_BYTES = 2**28  # of a workbook's shared strings and styles, which are held whole
