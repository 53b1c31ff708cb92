"""The error that plylake raises on purpose, and the kinds of it that a server tells apart."""


class PlylakeError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""


class NotFound(PlylakeError):
    pass


class Conflict(PlylakeError):
    """What was asked contradicts what is there."""


class Unavailable(PlylakeError):
    """The fault is in the workspace and not in what was asked, which may succeed later."""


class Quoting(PlylakeError):
    """With another program's own message, whose lines are kept."""

    def __init__(self, message: str, quoted: str) -> None:
        super().__init__(message, quoted)
        self.lines = [message, "", *quoted.splitlines()]

    def __str__(self) -> str:
        return "\n".join(self.lines)
