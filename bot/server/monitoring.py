"""Logs and error reports, with credentials taken out of both."""

import json
import logging
import os
import sys
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import sentry_sdk
from pydantic import SecretStr
from sentry_sdk.integrations.atexit import AtexitIntegration
from sentry_sdk.integrations.excepthook import ExcepthookIntegration
from sentry_sdk.integrations.logging import LoggingIntegration
from sentry_sdk.utils import BadDsn

from flakewarden.bot.queue import current_event
from flakewarden.bot.settings import PREFIX, Settings
from flakewarden.checks.errors import BadInput
from flakewarden.checks.redaction import Redactor, credentials_in

_HANDLER = "flakewarden"


def start_monitoring(settings: Settings) -> None:
    """Starts logs and error reports. Call it again when the settings have gained a secret."""
    secrets = {
        name: value.get_secret_value() for name, value in settings if isinstance(value, SecretStr)
    }
    redactor = Redactor(credentials_in({**os.environ, **secrets}))
    _start_logs(redactor)
    if settings.sentry_dsn:
        _start_sentry(settings.sentry_dsn.get_secret_value(), redactor)


class _Lines(logging.Formatter):
    """One JSON object a line, or plain text for a person at a terminal."""

    def __init__(self, redactor: Redactor, *, plain: bool) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._redactor = redactor
        self._plain = plain

    def format(self, record: logging.LogRecord) -> str:
        if self._plain:
            return self._redactor.redact(super().format(record))
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "job": current_event.get(),
            "error": record.exc_info and self.formatException(record.exc_info),
        }
        return json.dumps({k: self._redactor.redact(v) for k, v in fields.items() if v})


def _start_logs(redactor: Redactor) -> None:
    handler = logging.StreamHandler()
    handler.name = _HANDLER
    handler.setFormatter(_Lines(redactor, plain=sys.stderr.isatty()))
    logging.root.handlers = [*(h for h in logging.root.handlers if h.name != _HANDLER), handler]
    logging.captureWarnings(True)
    # Finding none, DBOS would add a handler of its own, and bypass this one.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    logging.getLogger("flakewarden").setLevel(logging.INFO)


def _start_sentry(dsn: str, redactor: Redactor) -> None:
    def scrubbed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: scrubbed(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [scrubbed(item) for item in value]
        return redactor.redact(value) if isinstance(value, str) else value

    try:
        # Only errors that are logged or uncaught: no request, local variable or breadcrumb.
        sentry_sdk.init(
            dsn,
            release=f"flakewarden@{version('flakewarden')}",
            default_integrations=False,
            integrations=[
                LoggingIntegration(level=None, event_level=logging.ERROR, breadcrumb_level=None),
                ExcepthookIntegration(),
                AtexitIntegration(lambda pending, timeout: None),
            ],
            data_collection={"stack_frame_variables": False, "user_info": False},
            before_send=lambda event, hint: scrubbed(event),
        )
    except (BadDsn, ValueError):
        raise BadInput(f"{PREFIX}SENTRY_DSN should read https://KEY@HOST/PROJECT") from None
