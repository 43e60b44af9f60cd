"""Single HTTP exchanges for blocking callers, run by aiohttp on a thread of its own."""

import asyncio
import threading
from collections.abc import Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass

import aiohttp
from yarl import URL

from flakewarden.bot.github import deadline
from flakewarden.bot.github.proxy import BadProxy, proxy_for
from flakewarden.bot.github.sieve import Sieve

_CONNECTIONS = 100  # as many requests as GitHub allows at once, and more than we have workers
_MAX_SIFTED_BYTES = 2**30


class NoReply(Exception):
    """No usable reply came. The request may or may not have arrived."""


class ReplyTooLarge(Exception):
    """The reply is longer than the caller allows."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes


class Transport:
    """The HTTP client. Each call is one request: it neither retries nor follows a redirect."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._closed = False
        self._lock = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="github", daemon=True)
        self._thread.start()
        self._session = asyncio.run_coroutine_threadsafe(self._open(), self._loop).result()

    def send(
        self,
        method: str,
        url: URL,
        headers: Mapping[str, str],
        body: bytes,
        max_bytes: int,
        marks: tuple[bytes, ...] = (),
    ) -> Reply:
        """With `marks`, a 200 is cut down to the lines that hold one, and only those count."""
        deadline.allow(0)
        with self._lock:
            if self._closed:
                raise NoReply("the client is closed")
            exchange = self._exchange(method, url, headers, body, max_bytes, marks)
            future = asyncio.run_coroutine_threadsafe(exchange, self._loop)
        try:
            future.exception(deadline.time_left())
        except TimeoutError:
            future.cancel()
            raise deadline.missed() from None
        except CancelledError:
            raise NoReply("the client is closed") from None
        try:
            reply = future.result()
        except TimeoutError:
            raise NoReply(f"{url.host} timed out") from None
        except BadProxy as error:
            raise NoReply(str(error)) from None
        except aiohttp.ClientHttpProxyError as error:
            raise NoReply(f"the proxy answered {error.status} for {url.host}") from None
        except aiohttp.ClientProxyConnectionError as error:
            raise NoReply(f"no reply from the proxy for {url.host}: {error.strerror}") from None
        except aiohttp.ClientError as error:
            # Some of aiohttp's errors print the whole request, with its token or signed address.
            cause = error.strerror if isinstance(error, OSError) else None
            raise NoReply(f"no reply from {url.host}: {cause or type(error).__name__}") from None
        if reply.status == 407:  # which is no refusal of GitHub's
            raise NoReply(f"the proxy answered 407 for {url.host}")
        deadline.note_answer()
        return reply

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._shut(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _open(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=_CONNECTIONS),
            cookie_jar=aiohttp.DummyCookieJar(),
            # Silence ends a call soon; a large download that keeps coming gets longer.
            timeout=aiohttp.ClientTimeout(
                total=10 * self._timeout, sock_connect=self._timeout, sock_read=self._timeout
            ),
        )

    async def _shut(self) -> None:
        exchanges = asyncio.all_tasks() - {asyncio.current_task()}
        for exchange in exchanges:
            exchange.cancel()
        await asyncio.gather(*exchanges, return_exceptions=True)
        await self._session.close()

    async def _exchange(
        self,
        method: str,
        url: URL,
        headers: Mapping[str, str],
        body: bytes,
        max_bytes: int,
        marks: tuple[bytes, ...],
    ) -> Reply:
        async with self._session.request(
            method,
            url,
            headers=headers,
            data=body or None,
            allow_redirects=False,
            proxy=proxy_for(url),
        ) as response:
            content, sieve = bytearray(), Sieve(marks if response.status == 200 else ())
            async for chunk in response.content.iter_any():
                content += sieve.passed(chunk)
                if len(content) > max_bytes or response.content.total_bytes > _MAX_SIFTED_BYTES:
                    if response.status == 200:
                        raise ReplyTooLarge
                    break  # the status of a redirect or an error still counts
            content += sieve.rest()
            named = {name.lower(): value for name, value in response.headers.items()}
            return Reply(response.status, named, bytes(content))
