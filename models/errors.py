"""Errors that a user can act on."""


class TocsinError(Exception):
    """Names the cause and the place in one line, which the command line prints as it is."""


class ModelError(TocsinError):
    """A model is missing, damaged or of an unknown format."""


class InputError(TocsinError, ValueError):
    """A post, a file or a set of labels cannot be used."""
