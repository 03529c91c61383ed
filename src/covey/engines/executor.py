"""Executors keep a table's chunks and run steps on them. The in-process one is here too."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from covey import progress

Item = TypeVar("Item")
Part = TypeVar("Part")


@dataclass(frozen=True)
class PerChunk(Generic[Item]):
    """An argument of a step that differs from chunk to chunk."""

    items: Sequence[Item]


@dataclass(frozen=True)
class Distributed(Generic[Item]):
    """Something for each chunk, which stays with the executor until this is dropped."""

    handles: Sequence[Any]

    def __len__(self) -> int:
        return len(self.handles)

    def only(self, chunks: Iterable[int]) -> "Distributed[Item]":
        """The items of these chunks."""
        return Distributed([self.handles[at] for at in chunks])


class BoundStep(NamedTuple):
    """A step, with the arguments that all chunks share, by position."""

    step: Callable[..., Any]
    shared: dict[int, Any]

    def __call__(self, *own: Any) -> Any:
        rest, count = iter(own), len(self.shared) + len(own)
        return self.step(
            *(self.shared[i] if i in self.shared else next(rest) for i in range(count))
        )


class Executor(ABC):
    """Runs a step once for each chunk.

    A `Distributed` or `PerChunk` argument gives the step that chunk's item. Steps must pickle and
    must not change their arguments, since an executor may run one again.
    """

    name: str

    @abstractmethod
    def hold(self, items: Iterable[Item]) -> Distributed[Item]:
        """Take in one item for each chunk."""

    @abstractmethod
    def map(self, step: Callable[..., Part], *arguments: Any) -> Generator[Part, None, None]:
        """What the step returns, in chunk order."""

    @abstractmethod
    def keep(
        self, task: str, step: Callable[..., tuple[Item, Part]], *arguments: Any
    ) -> tuple[Distributed[Item], list[Part]]:
        """Run a step that returns a pair. Keep its first item, and bring back its second."""

    @abstractmethod
    def close(self) -> None:
        """Release all that is kept. This also happens when it is dropped, and at exit."""


def bind_shared(
    step: Callable[..., Any], arguments: Sequence[Any]
) -> tuple[BoundStep, list[Any], int]:
    """The step with its shared arguments bound, the other arguments, and the number of chunks."""
    shared = {
        i: each for i, each in enumerate(arguments) if not isinstance(each, Distributed | PerChunk)
    }
    own = [each for i, each in enumerate(arguments) if i not in shared]
    count = len(own[0].items if isinstance(own[0], PerChunk) else own[0])
    return BoundStep(step, shared), own, count


def reported(task: str, parts: Iterable[Part], total: int) -> Iterator[Part]:
    """Yield `parts`, and report progress as each arrives."""
    progress.advance(task, 0, total)
    for done, part in enumerate(parts, 1):
        progress.advance(task, done, total)
        yield part


class InProcessExecutor(Executor):
    """Calls each step directly, on items that stay in memory. A step may use every thread."""

    name = "memory"

    def hold(self, items: Iterable[Item]) -> Distributed[Item]:
        return Distributed(list(items))

    def map(self, step: Callable[..., Part], *arguments: Any) -> Generator[Part, None, None]:
        bound, own, _ = bind_shared(step, arguments)
        for items in zip(
            *(a.items if isinstance(a, PerChunk) else a.handles for a in own), strict=True
        ):
            yield bound(*items)

    def keep(
        self, task: str, step: Callable[..., tuple[Item, Part]], *arguments: Any
    ) -> tuple[Distributed[Item], list[Part]]:
        items, parts = zip(*self.map(step, *arguments), strict=True)
        return Distributed(items), list(parts)

    def close(self) -> None:
        """There is nothing to release."""
