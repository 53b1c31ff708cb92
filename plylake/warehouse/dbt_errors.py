"""dbt's message for a failure, with the place in the user's own file."""

import re
from pathlib import Path

_QUOTED = re.compile(r"(?m)^( *LINE \d+: )(.*)\n( *)\^")  # by DuckDB, with a caret under it
_NUMBERED = re.compile(r"(?m)^ *line (\d+)$")  # by Jinja
_FILE = re.compile(r"\(((?:\.plylake|models|macros|seeds|tests)[/\\][^()\n]+\.\w+)\)")
_NAMED = re.compile(r"""depends on a \w+ named '([^']+)'|'(\w+)' is undefined|"([^"]+)\"""")


def _line_of(message: str, source: str) -> int | None:
    """DuckDB counts the lines of compiled SQL, so the text that it quotes is looked for."""
    if found := _NUMBERED.search(message):
        return int(found[1])
    clues = [each[each.lastindex or 0] for each in _NAMED.finditer(message)][:1]
    if found := _QUOTED.search(message):
        text, at = found[2], max(len(found[3]) - len(found[1]), 0)
        onward = text[at:].removesuffix("...")
        clues = [text.strip(". "), onward, *re.findall(r"\w+", onward)[:1], *clues]
    lines = [line.partition("--")[0] for line in source.splitlines()]
    for clue in filter(None, map(str.strip, clues)):
        pattern = re.compile(rf"(?<!\w){re.escape(clue)}(?!\w)")
        if number := next((at for at, x in enumerate(lines, 1) if pattern.search(x)), None):
            return number
    return None


def located(message: str, project: Path) -> str:
    """`project` is the workspace's folder dbt/."""
    message = message.strip()
    if not (found := _FILE.search(message)) or not (path := project / found[1]).is_file():
        return message
    line = _line_of(message[found.end() :], path.read_text("utf-8", "replace"))
    return f"{path}{f':{line}' if line else ''}\n{message}"
