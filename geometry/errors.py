"""The one exception that blames the input and not the program."""


class InputError(ValueError):
    """A user's mistake. The message is one line that names the file or option, and the cause."""


def one_line(error: InputError | OSError) -> str:
    """The file and the cause."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())
