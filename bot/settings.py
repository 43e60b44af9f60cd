"""The operator's settings. A repository's own are in its policy."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from flakewarden.bot import addresses
from flakewarden.checks.errors import BadInput

PREFIX = "FLAKEWARDEN_"


class Settings(BaseSettings):
    """What the operator sets with `FLAKEWARDEN_` variables."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        str_strip_whitespace=True,
    )

    app_id: str = ""
    private_key: SecretStr | None = None
    private_key_file: Path | None = None
    webhook_secret: SecretStr | None = None
    client_id: str = ""
    client_secret: SecretStr | None = None
    public_url: str = ""
    data_dir: Path = Path("flakewarden-data")
    database_url: SecretStr | None = None
    sentry_dsn: SecretStr | None = None
    notice_url: SecretStr | None = None
    notices_file: Path | None = None
    github_api_url: str = "https://api.github.com"
    github_web_url: str = ""  # follows from the API's address, as does the next
    oidc_issuer: str = ""

    @field_validator("public_url", "github_api_url", "github_web_url", "oidc_issuer")
    @classmethod
    def _is_an_address(cls, text: str) -> str:
        return text and addresses.checked(text)

    @field_validator("data_dir")
    @classmethod
    def _from_home(cls, folder: Path) -> Path:
        return folder.expanduser()

    @model_validator(mode="after")
    def _follow_the_api(self) -> Self:
        self.github_api_url, web, issuer = addresses.of_github(self.github_api_url)
        self.github_web_url = self.github_web_url or web
        self.oidc_issuer = self.oidc_issuer or issuer
        return self

    @classmethod
    def load(cls) -> "Settings":
        """Reads the environment, then .env, then what the set-up page stored. The first wins."""
        given = cls._read(Path(".env"))
        # Whoever names an App brings all its credentials, which may be another App's than these.
        return given if given.app_id else cls._read(given.stored_at, Path(".env"))

    @classmethod
    def _read(cls, *files: Path) -> "Settings":
        try:
            return cls(_env_file=files)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            cause = first["msg"].removeprefix("Value error, ")
            raise BadInput(f"{PREFIX}{str(first['loc'][0]).upper()}: {cause}") from None
        except (OSError, UnicodeError) as error:
            raise BadInput(f"cannot read {files[0]} as UTF-8 text: {error}") from error

    @property
    def stored_at(self) -> Path:
        return self.data_dir / "app.env"

    @property
    def has_credentials(self) -> bool:
        """Whether any is set. Whoever has set even one does not want another App registered."""
        return bool(self.app_id or self.private_key or self.private_key_file or self.webhook_secret)

    def store(self, values: Mapping[str, str]) -> None:
        """Saves the App's credentials, whole or not at all, and for this user's eyes only.

        GitHub shows a key just once.
        """
        lines = [f"{PREFIX}{name.upper()}={json.dumps(text)}\n" for name, text in values.items()]
        descriptor, draft = tempfile.mkstemp(dir=self.data_dir)
        with os.fdopen(descriptor, "w") as file:
            file.writelines(lines)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(self.stored_at)

    def require_credentials(self) -> None:
        given = {
            "APP_ID": self.app_id,
            "PRIVATE_KEY_FILE": self.private_key or self.private_key_file,
            "WEBHOOK_SECRET": self.webhook_secret,
            "PUBLIC_URL": self.public_url,
        }
        if missing := [PREFIX + name for name, value in given.items() if not value]:
            raise BadInput(f"set {', '.join(missing)} in the environment or in .env")

    def key(self) -> str:
        """The App's private key, in PEM form."""
        if self.private_key and not self.private_key_file:
            # Many hosts allow no line break in a variable.
            return self.private_key.get_secret_value().replace("\\n", "\n")
        assert self.private_key_file
        try:
            return self.private_key_file.expanduser().read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise BadInput(f"cannot read {self.private_key_file}: {error.strerror}") from error

    def store_url(self, name: str) -> str:
        """The database URL for the ledger or the queue.

        With SQLite they have a file each, and so a write lock each.
        """
        if self.database_url:
            return self.database_url.get_secret_value()
        try:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"cannot make {self.data_dir}: {error.strerror}") from error
        return f"sqlite:///{self.data_dir.resolve() / f'{name}.sqlite'}"
