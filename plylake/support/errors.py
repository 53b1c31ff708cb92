"""The one error that plylake raises on purpose."""


class PlylakeError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""
