"""Sends a customer an e-mail: by SMTP, or into a folder for trying things out."""

import asyncio
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import quote

from planhop.core.errors import ToolError
from planhop.http.secrets import read_token
from planhop.shop.settings.orders import MailSettings

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_PATIENCE = 15
"""Seconds, for each answer of the server."""


class Mail:
    def __init__(self, settings: MailSettings) -> None:
        self._settings = settings

    async def send(self, to: str, subject: str, text: str) -> None:
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = self._settings.sender, to, subject
        message["Date"] = formatdate(usegmt=True)
        message["Message-ID"] = make_msgid(domain=message["From"].addresses[0].domain)
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(text)
        await asyncio.to_thread(self._deliver, message, to)

    async def probe(self) -> str:
        if folder := self._settings.folder:
            return f"one-time codes are written to {folder}, and reach no customer"

        def greet() -> None:
            with self._failures(), self._connected() as server:
                server.noop()

        await asyncio.to_thread(greet)
        return f"{self._settings.host} answers, and is to send the one-time codes"

    def _deliver(self, message: EmailMessage, to: str) -> None:
        with self._failures():
            if folder := self._settings.folder:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                (folder / f"{quote(to, safe='@')}.eml").write_bytes(bytes(message))
                return
            with self._connected() as server:
                server.send_message(message, to_addrs=[to])

    @contextmanager
    def _connected(self) -> Iterator[smtplib.SMTP]:
        settings, tls = self._settings, ssl.create_default_context()
        place = (settings.host, settings.port or _PORTS[settings.security])
        with (
            smtplib.SMTP_SSL(*place, timeout=_PATIENCE, context=tls)
            if settings.security == "tls"
            else smtplib.SMTP(*place, timeout=_PATIENCE)
        ) as server:
            if settings.security == "starttls":
                server.starttls(context=tls)
            if settings.username:
                server.login(settings.username, read_token(settings.password_env))
            yield server

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """Without the server's own words, which may quote the message."""
        try:
            yield
        except OSError as error:
            cause = f"{type(error).__name__} {getattr(error, 'smtp_code', '')}".strip()
            place = self._settings.folder or self._settings.host
            raise ToolError(f"mail can't be sent through {place} ({cause}); check shop.orders.mail") from None
