"""The Actions OIDC provider."""

from flakewarden.bot.demo.standin.credentials import oidc_keys, sign_oidc
from flakewarden.bot.demo.standin.records import Json, Refusal
from flakewarden.bot.demo.standin.rest.routing import Call, Routes

routes = Routes()


@routes.add("GET", "/_services/token/.well-known/openid-configuration", "anyone")
def discover(call: Call) -> Json:
    return {
        "issuer": call.site.oidc_issuer,
        "jwks_uri": f"{call.site.oidc_issuer}/.well-known/jwks",
        "response_types_supported": ["id_token"],
        "subject_types_supported": ["public", "pairwise"],
        "id_token_signing_alg_values_supported": ["RS256"],
    }


@routes.add("GET", "/_services/token/.well-known/jwks", "anyone")
def list_keys(call: Call) -> Json:
    return oidc_keys()


@routes.add("GET", "/_services/token/request", "anyone")
def request_token(call: Call) -> Json:
    claims = call.site.credentials.jobs.get(call.token)
    if claims is None:
        raise Refusal(401, "Bad credentials")
    return {"value": sign_oidc({**claims, "aud": call.query.get("audience", claims["aud"])})}
