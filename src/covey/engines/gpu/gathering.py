"""Requests from many threads, served in batches."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class Gatherer(Generic[Request, Answer]):
    """Serves one batch at a time. Requests that arrive meanwhile form the next.

    Nobody waits for company: a caller that finds the server idle serves its own request, with
    every waiting one that `joins` it. So a lone caller loses no time, and none can be left behind.
    """

    def __init__(
        self,
        serve: Callable[[list[Request]], Sequence[Answer]],
        joins: Callable[[list[Request], Request], bool],
    ) -> None:
        self._serve, self._joins = serve, joins
        self._changed = threading.Condition()
        self._waiting: dict[Future[Answer], Request] = {}
        self._busy = False

    def ask(self, request: Request) -> Answer:
        """The answer to `request`. If its batch fails, every caller in it gets the error."""
        own: Future[Answer] = Future()
        with self._changed:
            self._waiting[own] = request
            try:
                self._changed.wait_for(lambda: own.done() or not self._busy)
            finally:
                self._waiting.pop(own, None)
            if own.done():
                return own.result()
            futures, batch = self._gather(own, request)
            self._busy = True
        try:
            for future, answer in zip(futures, self._serve(batch), strict=True):
                future.set_result(answer)
        except BaseException as error:
            for future in futures:
                if not future.done():
                    future.set_exception(error)
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
        return own.result()

    def _gather(
        self, own: Future[Answer], request: Request
    ) -> tuple[list[Future[Answer]], list[Request]]:
        futures, batch = [own], [request]
        for future, other in list(self._waiting.items()):
            if self._joins(batch, other):
                futures.append(future)
                batch.append(self._waiting.pop(future))
        return futures, batch
