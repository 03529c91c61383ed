"""The exception for errors that users can mend, and the import of optional dependencies."""

import importlib
from types import ModuleType


class CoveyError(ValueError):
    """An error in the input or the options. Its message gives the cause and the remedy.

    Examples
    --------
    >>> import covey
    >>> try:
    ...     covey.cluster("households.csv", method="kmean")
    ... except covey.CoveyError as error:
    ...     print(error)
    There is no method 'kmean'. Did you mean kmeans?
    """

    @property
    def message(self) -> str:
        """The message as it was given. Unlike `str(error)`, an `Advice` keeps its settings."""
        return self.args[0] if self.args and isinstance(self.args[0], str) else str(self)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that an extra supplies, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise CoveyError(
            f'{purpose} needs the "{extra}" extra. In a clone of Covey, run: '
            f'pip install ".[{extra}]"'
        ) from error
