"""The exceptions that end a lane's trials, and not its study."""


class StoppedError(Exception):
    """The budget, a limit, an outage or a dry run forbids the call. The message says which."""


class SubstitutedError(StoppedError):
    """The call was made, and another model answered."""
