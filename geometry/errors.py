"""The one exception that blames the input and not the program."""


class InputError(ValueError):
    """A user's mistake. The message is one line that names the file or option, and the cause."""
