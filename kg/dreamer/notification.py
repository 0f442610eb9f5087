"""Sending the Dreamer's digest through Apprise."""

import os
from collections.abc import Callable

from kg.dreamer.report import Dream
from kg.errors import RemoteError, UsageError

_URL_VARIABLE = "KG_NOTIFY_URL"


def create_notifier() -> Callable[[Dream], None]:
    """Validate `KG_NOTIFY_URL`, and return a function that sends a digest to it.

    The URL contains a token, so no error message includes it.
    """
    import apprise

    services = apprise.Apprise()
    if not (url := os.environ.get(_URL_VARIABLE)) or not services.add(url):
        raise UsageError(
            f"Set {_URL_VARIABLE} to an Apprise URL, such as tgram://BOT_TOKEN/CHAT_ID."
        )
    for service in services:
        # Apprise sets this attribute on the instance when the URL has `overflow`. Its usual
        # default sends one message, which a service rejects if it exceeds the length limit.
        if "overflow_mode" not in vars(service):
            service.overflow_mode = apprise.OverflowMode.SPLIT

    def send_digest(dream: Dream) -> None:
        title = f"Dreamer, {dream.day}"
        body_format = apprise.NotifyFormat.TEXT
        if not services.notify(dream.format_digest(), title, body_format=body_format):
            raise RemoteError(f"The service in {_URL_VARIABLE} did not accept the digest.")

    return send_digest
