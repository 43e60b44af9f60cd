"""Pools for a request's blocking work. Each kind has its own, so that none can hold up another."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from flakewarden.bot.github.deadline import Deadline

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Threads(ThreadPoolExecutor):
    """A thread pool whose calls each have a deadline for GitHub.

    `patience` is how many seconds a call may wait for GitHub, from when it is handed in.
    """

    def __init__(self, count: int, name: str, *, patience: float) -> None:
        super().__init__(count, name)
        self.patience = patience

    async def call(
        self,
        blocking: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> _Result:
        return await self.call_by(Deadline(self.patience), lambda: blocking(*arguments, **options))

    async def call_by(self, deadline: Deadline, blocking: Callable[[], _Result]) -> _Result:
        def work() -> _Result:
            with deadline.applied():
                return blocking()

        return await asyncio.wrap_future(self.submit(work))
