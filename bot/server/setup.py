"""What `serve` offers while it has no credentials: GitHub's flow that registers an App."""

import asyncio
import re
import secrets
import socket
import tempfile
from typing import Any

import yaml
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from flakewarden.bot import addresses
from flakewarden.bot.github.exchanges import convert_manifest
from flakewarden.bot.server.pages.rendering import render
from flakewarden.bot.server.signin import CALLBACK
from flakewarden.bot.settings import Settings
from flakewarden.bot.shipped import shipped
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.github import GitHubError

_NAME_CHARS = 34


def register(settings: Settings, listener: socket.socket, address: str) -> bool:
    """Serves the set-up page until credentials are stored. False if it is stopped before that."""
    try:  # now, because GitHub hands out the key only once
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=settings.data_dir).close()
    except OSError as error:
        raise BadInput(f"cannot write to {settings.data_dir}: {error.strerror}") from error
    setup = _Setup(settings)
    print("Flakewarden has no GitHub App yet. To register one, open")
    print(f"{address}/setup?secret={setup.secret}", flush=True)
    try:
        asyncio.run(setup.serve(listener))
    except web.GracefulExit:
        return False
    print(f"The App's credentials are in {settings.stored_at.resolve()}", flush=True)
    return True


class _Setup:
    def __init__(self, settings: Settings) -> None:
        self.secret = secrets.token_urlsafe(24)
        self._settings = settings
        self._addresses: dict[str, str] = {}  # the public one, by the state that went to GitHub
        self._registering = asyncio.Lock()
        self._done = asyncio.Event()

    async def serve(self, listener: socket.socket) -> None:
        """Serves until the App is registered. The listener stays open, for the App to take over."""
        app = web.Application(middlewares=[_not_yet])
        app.router.add_get("/", self._locked)
        app.router.add_get("/healthz", _alive)
        app.router.add_get("/setup", self._form)
        app.router.add_post("/setup", self._confirm)
        app.router.add_get("/setup/done", self._register, allow_head=False)
        runner = web.AppRunner(app, access_log=None, handle_signals=True)
        await runner.setup()
        try:
            await web.SockSite(runner, listener.dup()).start()
            await self._done.wait()
        finally:
            await runner.cleanup()

    async def _locked(self, request: web.Request) -> web.Response:
        return self._page("setup_locked")

    async def _form(self, request: web.Request) -> web.Response:
        return self._refusal(request.query.get("secret", "")) or self._ask()

    async def _confirm(self, request: web.Request) -> web.Response:
        form = {name: str(value).strip() for name, value in (await request.post()).items()}
        if refusal := self._refusal(form.get("secret", "")):
            return refusal
        typed = self._settings.public_url or form.get("public_url", "")
        try:
            public_url = self._reachable(typed)
            organisation = _organisation(form.get("organisation", ""), self._settings)
        except BadInput as error:
            return self._ask(typed, form.get("organisation", ""), str(error))
        state = secrets.token_urlsafe(24)
        self._addresses[state] = public_url
        # The browser goes back the way that it came, which may be a port forwarded over SSH.
        origin = request.headers.get("Origin", "")
        here = origin if origin.startswith("http") else str(request.url.origin())
        here = public_url if URL(public_url).origin() == URL(here).origin() else here
        github = self._settings.github_web_url
        account = f"/organizations/{organisation}" if organisation else ""
        return self._page(
            "setup_confirm",
            forms_to=str(URL(github).origin()),
            action=f"{github}{account}/settings/apps/new?state={state}",
            manifest=_manifest(public_url, organisation) | {"redirect_url": f"{here}/setup/done"},
            organisation=organisation,
        )

    async def _register(self, request: web.Request) -> web.Response:
        settings = self._settings
        async with self._registering:
            public_url = self._addresses.get(request.query.get("state", ""))
            if public_url is None or not (code := request.query.get("code")):
                return self._failed(
                    403, "This registration did not start on this server's set-up page."
                )
            if settings.stored_at.exists():
                return self._failed(409, f"{settings.stored_at} has appeared. Restart the server.")
            urls = {"api_url": settings.github_api_url, "web_url": settings.github_web_url}
            try:
                app = await asyncio.to_thread(convert_manifest, code, **urls)
            except GitHubError as error:
                advice = (
                    "Reload this page. After an hour, delete the App on GitHub and start again."
                )
                return self._failed(502, f"GitHub gave no credentials: {error}. {advice}")
            # With these, a command that runs in another shell talks to the same GitHub.
            where = {"public_url": public_url, "github_api_url": settings.github_api_url}
            settings.store({**app.credentials, **where})
            self._addresses.clear()
            self._done.set()
        return self._page("setup_done", app=app.registration, path=settings.stored_at.resolve())

    def _reachable(self, typed: str) -> str:
        try:
            address = addresses.checked(typed)
        except ValueError as error:
            raise BadInput(f"The public address {error}.") from None
        github = self._settings.github_api_url
        if addresses.is_loopback(address) and not addresses.is_loopback(github):
            raise BadInput(f"GitHub cannot reach {address}. Give a public address, or a tunnel's.")
        return address

    def _refusal(self, secret: str) -> web.Response | None:
        given = secret.strip().encode(errors="replace")
        if secrets.compare_digest(given, self.secret.encode()) and not self._done.is_set():
            return None
        cause = "That is not the secret. Each start of the server makes a new one."
        return self._page("setup_locked", status=403, cause=cause if given else "")

    def _ask(self, public_url: str = "", organisation: str = "", cause: str = "") -> web.Response:
        return self._page(
            "setup_form",
            status=400 if cause else 200,
            secret=self.secret,
            public_url=self._settings.public_url or public_url,
            fixed=bool(self._settings.public_url),
            organisation=organisation,
            cause=cause,
        )

    def _failed(self, status: int, cause: str) -> web.Response:
        return self._page(
            "refusal", status=status, cause=cause, absent=False, elsewhere=None, retry=False
        )

    def _page(self, template: str, cause: str = "", **values: Any) -> web.Response:
        github = URL(self._settings.github_web_url).host
        frame: dict[str, Any] = {"root": "", "login": None, "sign_in": None}
        return render(template, github=github, cause=cause, **values | frame)


def _organisation(typed: str, settings: Settings) -> str:
    """An organisation's login, typed with an @ or without, or as the address of its page."""
    login = typed.removeprefix(f"{settings.github_web_url}/").removeprefix("@").rstrip("/")
    if not re.fullmatch(r"[\w-]{0,100}", login, re.ASCII):
        raise BadInput("The organisation should be its login, as in its address on GitHub.")
    return login


def _manifest(public_url: str, organisation: str) -> dict[str, Any]:
    manifest: dict[str, Any] = yaml.safe_load(shipped("app.yml"))
    return manifest | {
        # A name can be had once on all of GitHub.
        "name": f"{manifest['name']} {organisation or secrets.token_hex(2)}"[:_NAME_CHARS],
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook", "active": True},
        "callback_urls": [public_url + CALLBACK],
        "setup_url": f"{public_url}/installed",
    }


async def _alive(request: web.Request) -> web.Response:
    return web.json_response({"ok": True})


@web.middleware
async def _not_yet(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPNotFound:
        cause = "the App is not registered yet: open the address that `flakewarden serve` printed"
        return web.json_response({"error": cause}, status=503)
