"""The operator's settings. A repository's own are in its policy."""

from pathlib import Path

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from checks.errors import BadInput

PREFIX = "FLAKEWARDEN_"


class Settings(BaseSettings):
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
    public_url: str = ""
    data_dir: Path = Path("flakewarden-data")
    database_url: SecretStr | None = None
    sentry_dsn: SecretStr | None = None
    github_api_url: str = "https://api.github.com"
    oidc_issuer: str = "https://token.actions.githubusercontent.com"

    @classmethod
    def load(cls) -> "Settings":
        try:
            return cls()
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            raise BadInput(f"{PREFIX}{str(first['loc'][0]).upper()}: {first['msg']}") from None
        except (OSError, UnicodeError) as error:
            raise BadInput(f"cannot read .env as UTF-8 text: {error}") from error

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
        if self.private_key:  # many hosts allow no line break in a variable
            return self.private_key.get_secret_value().replace("\\n", "\n")
        assert self.private_key_file
        try:
            return self.private_key_file.expanduser().read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise BadInput(f"cannot read {self.private_key_file}: {error.strerror}") from error

    def store_url(self, name: str) -> str:
        """With SQLite the ledger and the queue have a file each, and so a write lock each."""
        if self.database_url:
            return self.database_url.get_secret_value()
        try:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"cannot make {self.data_dir}: {error.strerror}") from error
        return f"sqlite:///{self.data_dir.resolve() / f'{name}.sqlite'}"
