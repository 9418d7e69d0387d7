"""The errors and warnings that a user can cause."""


class RitornelloError(Exception):
    """Something the user can mend. The message gives the cause and the remedy."""


class RitornelloWarning(UserWarning):
    """The work went on, but not with everything it was given."""
