"""The one exception that users meet."""


class DriftletError(Exception):
    """A problem with the user's files, options or device. The message is one line: the cause, and what to try."""
