"""The one error that a bad program raises."""


class ProgramError(Exception):
    """A program cannot be used. The message names the file, the cause and the way out."""
