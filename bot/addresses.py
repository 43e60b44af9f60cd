"""Web addresses as operators type them, and where the parts of each kind of GitHub are."""

from ipaddress import ip_address

from yarl import URL

_SERVER_API = "/api/v3"


def checked(text: str) -> str:
    """An address without its final slash, or ValueError if it is not a plain one.

    Otherwise it stays as typed, since an OIDC audience is compared as text.
    """
    text = text.strip().rstrip("/")
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or len(text.split()) > 1:
        raise ValueError("should be an address that starts with https:// or http://")
    if url.user or set(text) & set("?#\"'${}\\") or not (text.isascii() and text.isprintable()):
        raise ValueError("should be a plain address in ASCII, with no user name, query or quotes")
    if url.path.endswith("/webhook"):
        raise ValueError("should not end in /webhook, which the App adds itself")
    return text


def is_loopback(address: str) -> bool:
    host = URL(address).host or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def of_github(address: str) -> tuple[str, str, str]:
    """The API, the web pages and the OIDC issuer, from the address of either of the first two."""
    url = URL(address)
    host = (url.host or "").removeprefix("api.")
    if host in ("github.com", "www.github.com"):
        issuer = "https://token.actions.githubusercontent.com"
        return "https://api.github.com", "https://github.com", issuer
    if host.endswith(".ghe.com"):
        return f"https://api.{host}", f"https://{host}", f"https://token.actions.{host}"
    web = address.removesuffix(_SERVER_API)
    # The stand-in serves its API at the root.
    api = address if url.path != "/" or is_loopback(address) else address + _SERVER_API
    return api, web, f"{web}/_services/token"
