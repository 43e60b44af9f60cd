"""Runs one of our commands for an agent, in a process of its own."""

import json
import os
import signal
import sys
from collections import deque
from collections.abc import Iterable, Sequence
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
_LINES_KEPT = 40
_OURS = "flakewarden: "
_BY_POLICY = (
    "These tools take no --command or --setup. Check the name first; those go in the policy."
)

_running: set[int] = set()


async def call(words: Sequence[str], context: Context[Any, Any]) -> dict[str, Any]:
    """The command's JSON. What it says meanwhile is the progress, which is counted in seconds."""
    if any("\0" in word for word in words):
        raise ToolError("an argument holds a NUL")
    command = [sys.executable, "-P", "-m", "flakewarden", words[0], "--json", *words[1:]]
    progress = _Progress(context)
    async with await anyio.open_process(command, stdin=DEVNULL) as process:
        assert process.stdout
        assert process.stderr
        _running.add(process.pid)
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(progress.beat)
                async with anyio.create_task_group() as reading:
                    reading.start_soon(progress.follow, process.stderr)
                    output = b"".join([chunk async for chunk in process.stdout])
                group.cancel_scope.cancel()
            await process.wait()
        finally:
            _running.discard(process.pid)
            await _end(process)
    try:
        answer: dict[str, Any] = json.loads(output)
    except ValueError:
        raise ToolError(_cause(progress.said, process.returncode)) from None
    return answer


def pass_on(number: int, _: object) -> None:
    """Ends the running commands with the server, which a signal would otherwise leave behind."""
    for pid in _running:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _cause(lines: Iterable[str], code: int | None) -> str:
    """The command's own last word, without the progress before it."""
    said = "\n".join(lines)
    cause = f"\n{said}".rpartition(f"\n{_OURS}")[2].strip() or f"it ended with exit code {code}"
    return f"{cause}\n{_BY_POLICY}" if "--command" in cause or "--setup" in cause else cause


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
                self.said.append(line)
                await self._report()

    async def beat(self) -> None:
        while True:
            await anyio.sleep(_BEAT)
            await self._report()

    async def _report(self) -> None:
        seconds = anyio.current_time() - self._began
        await self._context.report_progress(seconds, None, self.said[-1] if self.said else None)
