"""Registering the App from a manifest, and reading its webhook's settings."""

import json
from urllib.parse import urlencode

from flakewarden.bot.demo.standin.records import Json, Refusal
from flakewarden.bot.demo.standin.rest.routing import Call, Reply, Routes
from flakewarden.bot.demo.standin.shapes import accounts

routes = Routes()
_FIELDS = """name url description hook_attributes redirect_url callback_urls setup_url public
    setup_on_update default_events default_permissions request_oauth_on_install"""


@routes.add("POST", "/settings/apps/new", "anyone")
@routes.add("POST", "/organizations/{organisation}/settings/apps/new", "anyone")
def register(call: Call) -> Reply:
    """Registers the App from its manifest at once. GitHub would first have the name confirmed."""
    manifest = json.loads(call.required("manifest"))
    if unknown := manifest.keys() - _FIELDS.split():
        raise Refusal(422, f"Invalid GitHub App configuration: {sorted(unknown)} not permitted")
    if not (manifest.get("url") and manifest.get("hook_attributes", {}).get("url")):
        raise Refusal(422, 'Invalid GitHub App configuration: "url" wasn\'t supplied')
    site, organisation = call.site, call.parameters.get("organisation")
    site.owner = organisation or site.at_browser
    site.organisations |= {organisation} if organisation else set()
    site.permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
    site.events = manifest.get("default_events", [])
    site.webhook_url = manifest["hook_attributes"]["url"]
    site.callback_urls = manifest.get("callback_urls", [])
    back = {"code": site.credentials.issue_code(manifest=manifest), "state": call.query["state"]}
    return Reply(302, None, {"Location": f"{manifest['redirect_url']}?{urlencode(back)}"})


@routes.add("POST", "/app-manifests/{code}/conversions", "anyone")
def convert(call: Call) -> Reply:
    site = call.site
    if "manifest" not in site.credentials.codes.pop(call["code"], {}):
        raise Refusal(404, "Not Found")
    secrets = {"client_secret": site.client_secret, "webhook_secret": site.webhook_secret}
    return Reply(201, accounts.app(site) | secrets | {"pem": site.credentials.private_key})


@routes.add("GET", "/app/hook/config", "app")
def get_webhook(call: Call) -> Json:
    url = call.site.webhook_url or ""
    return {"url": url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}
