"""The proxy that the environment names for an address.

aiohttp's `trust_env` would also read .netrc, and refuse each request that has our token too.
"""

from urllib.request import getproxies, proxy_bypass

from yarl import URL

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")  # which to a proxy would mean its own


class BadProxy(Exception):
    """A proxy variable cannot be used. The message leaves out its value, which has the password."""


def proxy_for(url: URL) -> URL | None:
    if url.host in _THIS_MACHINE or not (address := getproxies().get(url.scheme, "").strip()):
        return None
    if proxy_bypass(f"{url.raw_host}:{url.port}"):
        return None
    try:
        proxy = URL(address if "://" in address else f"http://{address}")
    except ValueError:
        proxy = URL()
    has_more = proxy.path not in ("", "/") or proxy.query_string or proxy.fragment
    if proxy.scheme not in ("http", "https") or not proxy.host or has_more:
        raise BadProxy(
            f"{url.scheme.upper()}_PROXY should read http://[USER:PASSWORD@]HOST:PORT, "
            "with the password percent-encoded"
        )
    return proxy
