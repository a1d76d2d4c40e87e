"""The one exception that means the caller's input is at fault."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""
