"""What the page says when work fails."""

import logging

from covey.errors import CoveyError


def message_for(error: BaseException) -> str:
    """The command line's words for a fault that the user can mend. Any other is logged."""
    if isinstance(error, CoveyError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The table does not fit in memory. Use fewer rows or columns."
    logging.getLogger(__name__).error("Covey failed", exc_info=error)
    return (
        f"Covey ran into a bug ({type(error).__name__}). "
        "The window where it was started has the details. Other settings may work."
    )
