"""What hlo_viz raises for bad input."""


class HloVizError(Exception):
    """Base of every error that bad input causes."""


class LimitError(HloVizError):
    """The input is valid, but past one of the documented limits."""
