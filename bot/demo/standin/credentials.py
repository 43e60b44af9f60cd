"""App JWTs, installation tokens and OIDC tokens. Their lifetimes run on real time."""

import secrets
import time
import uuid
from dataclasses import dataclass
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from flakewarden.bot.demo.standin.records import Json, Refusal

_JWT_SECONDS = 600
_TOKEN_SECONDS = 3600
_OIDC_SECONDS = 300
_KEY_ID = "stand-in"


@cache
def _key(purpose: str) -> rsa.RSAPrivateKey:
    """One key for each purpose in a process, because making one is slow."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class Grant:
    """What one installation token may do."""

    installation: int
    permissions: dict[str, str]
    repositories: set[int] | None  # None: all that the installation reaches
    expires: float = 0


class Credentials:
    """Issues and verifies the tokens and one-time codes of the App, its CI jobs and its users."""

    def __init__(self, app_id: int, client_id: str) -> None:
        self._app_id = app_id
        self._issuers = (str(app_id), client_id)
        self.grants: dict[str, Grant] = {}
        self.jobs: dict[str, Json] = {}  # a CI job's request token, to its OIDC claims
        self.users: dict[str, str] = {}  # a user access token, to the person's login
        self.codes: dict[str, Json] = {}  # what each one-time code can be traded for

    @property
    def private_key(self) -> str:
        return (
            _key("app")
            .private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
            .decode()
        )

    def verify_jwt(self, token: str) -> None:
        try:
            claims = jwt.decode(
                token,
                _key("app").public_key(),
                algorithms=["RS256"],
                issuer=self._issuers,
                options={"require": ["iat", "exp", "iss"]},
            )
        except jwt.InvalidTokenError as error:
            raise Refusal(401, f"A JSON web token could not be decoded: {error}") from error
        if claims["exp"] > time.time() + _JWT_SECONDS:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")

    def issue_token(self, grant: Grant) -> str:
        parts = (secrets.token_urlsafe(size) for size in (27, 290, 64))
        token = f"ghs_{self._app_id}_{'.'.join(parts)}"
        grant.expires = time.time() + _TOKEN_SECONDS
        self.grants[token] = grant
        return token

    def verify_token(self, token: str) -> Grant:
        grant = self.grants.get(token)
        if grant is None or grant.expires <= time.time():
            raise Refusal(401, "Bad credentials")
        return grant

    def issue_code(self, **worth: object) -> str:
        code = secrets.token_hex(20)
        self.codes[code] = worth
        return code

    def admit_job(self, claims: Json) -> str:
        """The ACTIONS_ID_TOKEN_REQUEST_TOKEN that yields these claims."""
        token = secrets.token_urlsafe(48)
        self.jobs[token] = claims
        return token


def sign_oidc(claims: Json) -> str:
    now = int(time.time())
    lifetime = {"jti": str(uuid.uuid4()), "iat": now, "nbf": now - 5, "exp": now + _OIDC_SECONDS}
    return jwt.encode(lifetime | claims, _key("oidc"), "RS256", headers={"kid": _KEY_ID})


def oidc_keys() -> Json:
    key = RSAAlgorithm.to_jwk(_key("oidc").public_key(), as_dict=True)
    return {"keys": [{**key, "kid": _KEY_ID, "alg": "RS256", "use": "sig"}]}
