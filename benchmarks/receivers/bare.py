"""A baseline: gidgethub verifies and routes a webhook, and nothing is stored."""

import os
import socket

from aiohttp import web
from gidgethub import routing, sansio

router = routing.Router()


@router.register("push")
async def pushed(event: sansio.Event) -> None:
    pass


async def receive(request: web.Request) -> web.Response:
    body, secret = await request.read(), os.environ["WEBHOOK_SECRET"]
    await router.dispatch(sansio.Event.from_http(request.headers, body, secret=secret))
    return web.Response()


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/webhook", receive)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"gidgethub listens on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        web.run_app(app, sock=listener, print=None, access_log=None)
