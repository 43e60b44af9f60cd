"""Runs one of our commands for an agent, in a process of its own."""

import json
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, Process
from anyio.streams.text import TextReceiveStream
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

_BEAT = 5  # seconds. A client gives up on a call that shows no progress
_TIDY_WITHIN = 30
_LINES_KEPT = 20


async def call(words: Sequence[str], context: Context[Any, Any]) -> dict[str, Any]:
    """The command's JSON. What it says meanwhile is the progress, which is counted in seconds."""
    if any("\0" in word for word in words):
        raise ToolError("an argument holds a NUL")
    command = [sys.executable, "-P", "-m", "flakewarden", words[0], "--json", *words[1:]]
    progress = _Progress(context)
    async with await anyio.open_process(command, stdin=DEVNULL) as process:
        assert process.stdout
        assert process.stderr
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(progress.beat)
                async with anyio.create_task_group() as reading:
                    reading.start_soon(progress.follow, process.stderr)
                    output = b"".join([chunk async for chunk in process.stdout])
                group.cancel_scope.cancel()
            await process.wait()
        finally:
            await _end(process)
    try:
        answer: dict[str, Any] = json.loads(output)
    except ValueError:
        cause = "\n".join(progress.said) or f"it ended with exit code {process.returncode}"
        raise ToolError(cause) from None
    return answer


async def _end(process: Process) -> None:
    """Lets a cancelled command end its tests and remove its worktrees, which a kill would not."""
    if process.returncode is None:
        with suppress(ProcessLookupError), anyio.move_on_after(_TIDY_WITHIN, shield=True):
            process.terminate()
            await process.wait()


class _Progress:
    def __init__(self, context: Context[Any, Any]) -> None:
        self.said: deque[str] = deque(maxlen=_LINES_KEPT)
        self._context, self._began = context, anyio.current_time()

    async def follow(self, stream: ByteReceiveStream) -> None:
        rest = ""
        async for text in TextReceiveStream(stream, errors="replace"):
            *lines, rest = (rest + text).split("\n")
            for line in filter(str.strip, lines):
                self.said.append(line.removeprefix("flakewarden: "))
                await self._report()

    async def beat(self) -> None:
        while True:
            await anyio.sleep(_BEAT)
            await self._report()

    async def _report(self) -> None:
        seconds = anyio.current_time() - self._began
        await self._context.report_progress(seconds, None, self.said[-1] if self.said else None)
