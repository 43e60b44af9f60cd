"""Registering the App from a manifest, and reading its webhook's settings."""

from bot.demo.standin.records import Json
from bot.demo.standin.rest.routing import Call, Routes

routes = Routes()


@routes.add("GET", "/app/hook/config", "app")
def get_webhook(call: Call) -> Json:
    url = call.site.webhook_url or ""
    return {"url": url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}
