"""One-time codes, sent through a real SMTP server on the loopback address."""

import asyncio
import logging
import re
import socket
import ssl
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

from planhop import Reply
from planhop.core.errors import ToolError
from planhop.core.scope import Scope
from planhop.shop.orders import bindings
from planhop.shop.orders.mail import Mail
from planhop.shop.settings.orders import MailSettings
from planhop.store.database import Schema
from tests.shop.order_kit import CANCEL, WHERE

pytestmark = pytest.mark.both_stores

FACTS = "ada@example.com 97205"
SENDER, PASSWORD = "Finch <help@example.com>", "a password of the tests"


class Postbox:
    def __init__(self):
        self.letters, self.refuses = [], False

    async def take(self, server, session, envelope):
        self.letters.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return f"554 I will not send {self.code}" if self.refuses else "250 OK"

    @property
    def code(self):
        return re.search(r"\d{6}", self.letters[-1][1].get_content())[0]

    @property
    def wrong(self):
        return f"{(int(self.code) + 1) % 10**6:06}"


@pytest.fixture
async def smtp(tmp_path, monkeypatch):
    """`await smtp(security)` starts a server that wants a password, unless it has no TLS."""
    authority, tls, servers = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("PLANHOP_SMTP_PASSWORD", PASSWORD)

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=given == (b"finch", PASSWORD.encode()), handled=False)

    async def start(security="none"):
        box, starts = Postbox(), security == "starttls"
        handler = SimpleNamespace(handle_DATA=box.take)
        options = {"authenticator": check, "auth_required": starts, "auth_require_tls": starts}
        server = await asyncio.get_running_loop().create_server(
            lambda: SMTP(handler, hostname="test", tls_context=tls if starts else None, **options),
            sock=(listener := socket.create_server(("127.0.0.1", 0))),
            ssl=tls if security == "tls" else None,
        )
        servers.append(server)
        box.mail = {"sender": SENDER, "host": "127.0.0.1", "port": listener.getsockname()[1]}
        box.mail |= {"security": security, "username": "finch" * (security != "none")}
        return box

    yield start
    for server in servers:
        server.close()


async def ask_to_cancel(chat, facts=FACTS):
    await chat.say(*CANCEL)
    return await chat.reply(facts)


async def journal_of(app):
    return "".join([e.model_dump_json() for run in await app.runs() for e in await app.events(run.run_id)])


@pytest.mark.parametrize("security", ["none", "starttls", "tls"])
async def test_a_code_from_the_orders_mailbox_allows_a_change(open_chat, smtp, security, caplog):
    caplog.set_level(logging.DEBUG, "planhop")
    box = await smtp(security)
    chat = await open_chat(None, mail=box.mail)
    assert "e-mailed you a code" in (await ask_to_cancel(chat)).answer
    assert "not the code" in (await chat.say(box.wrong)).answer
    assert (
        "Shall I cancel"
        in (await chat.reply(f"it is {box.code[:3]} {box.code[3:]}, thanks", CANCEL[1])).answer
    )
    assert "is cancelled" in (await chat.say("yes")).answer
    assert "SW77" in (await chat.say(*WHERE)).answer
    [(recipients, letter)] = box.letters
    assert (recipients, letter["From"]) == (["ada@example.com"], SENDER)
    said = re.findall(r'"(?:text|question)":"(.*?)"', await journal_of(chat.app))
    assert "it is ••••••, thanks" in said
    assert not re.search(
        f"{box.code[:3]} ?{box.code[3:]}|{box.wrong}", " ".join([*said, *chat.told(None), caplog.text])
    )


@pytest.mark.parametrize("capable", [True, False])
async def test_a_request_is_read_again_after_the_code_with_their_orders_in_view(open_chat, smtp, capable):
    box = await smtp()
    chat = await open_chat(None, mail=box.mail, capable=capable)
    await chat.say("I want to send my footwear back", 'return_items(items=["footwear"])')
    await chat.reply(FACTS)
    [shown] = (await chat.say(box.code, 'return_items(items=["Chelsea Boots"])')).requests
    before, after = chat.told()
    assert ("Chelsea Boots" in before, "Chelsea Boots" in after, "my footwear" in after) == (
        False,
        True,
        True,
    )
    assert shown.details["Items"] == "Chelsea Boots (Brown, 39)"
    assert (await chat.shop.order("ada", "1002")).status == "delivered"


async def test_a_run_without_a_conversation_takes_its_code_as_a_reply(open_chat, smtp):
    box = await smtp()
    chat = await open_chat(None, mail=box.mail, conversation=None)
    app, asked = chat.app, await chat.say(f"{CANCEL[0]}, ada@example.com", CANCEL[1])
    chat.expect(CANCEL[1])
    assert (await app.resume(asked.run_id, Reply(box.code))).requests[0].kind == "write"
    assert f'"{box.code}"' not in await journal_of(app)


async def test_wrong_facts_send_nothing(open_chat, smtp):
    box = await smtp()
    chat = await open_chat(None, mail=box.mail)
    assert "don't match" in (await ask_to_cancel(chat, "ben@example.com 11111")).answer
    assert not box.letters


async def test_tries_run_out_and_a_message_is_one_try(open_chat, smtp):
    box = await smtp()
    chat = await open_chat(None, mail=box.mail)
    await ask_to_cancel(chat)
    await chat.say(box.wrong)
    await chat.say(f"{box.wrong}, {box.code}")
    assert "no longer good" in (await chat.say(box.wrong)).answer
    await chat.say(box.code, "decline()")
    assert await chat.customers.known(Scope(), "c") is None


async def test_a_code_expires(open_chat, smtp):
    box = await smtp()
    chat = await open_chat(None, mail=box.mail, code_minutes=1e-9)
    await ask_to_cancel(chat)
    assert "no longer good" in (await chat.say(box.code)).answer


async def test_a_code_typed_elsewhere_proves_nothing_there_and_is_void(open_chat, smtp):
    box = await smtp()
    here, there = await open_chat(None, mail=box.mail), await open_chat(None, mail=box.mail, conversation="d")
    await ask_to_cancel(here)
    await there.say(f"where is my order? {FACTS}", "order_status()")
    await there.say(box.code, "decline()")
    assert await there.customers.known(Scope(), "d") is None
    assert "no longer good" in (await here.say(box.code)).answer


async def test_a_new_code_replaces_the_last_and_sends_are_limited_even_after_erasure(open_chat, smtp):
    box = await smtp()
    chat = await open_chat(None, mail=box.mail, codes_per_email=2)
    await ask_to_cancel(chat)
    first = box.code
    await chat.say("never mind", stance="refused")
    await chat.say(*CANCEL)
    assert "not the code" in (await chat.say(first)).answer
    await chat.app.erase()
    assert "any more codes" in (await ask_to_cancel(chat)).answer
    assert len(box.letters) == 2


async def test_a_send_that_fails_is_told_and_leaves_no_code_behind(open_chat, smtp, caplog):
    box = await smtp()
    box.refuses = True
    chat = await open_chat(None, mail=box.mail)
    assert "could not send you a code" in (await ask_to_cancel(chat)).answer
    assert ("SMTPDataError 554" in caplog.text, box.code in caplog.text) == (True, False)
    await chat.say(box.code, "decline()")
    assert await chat.customers.known(Scope(), "c") is None


async def test_mail_goes_only_to_a_server_that_is_trusted_and_takes_the_password(smtp, monkeypatch):
    mail = Mail(MailSettings(**(await smtp("starttls")).mail))
    assert "answers" in await mail.probe()
    monkeypatch.setenv("PLANHOP_SMTP_PASSWORD", "another")
    with pytest.raises(ToolError, match="SMTPAuthenticationError"):
        await mail.probe()
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(ToolError, match="SSLCertVerificationError"):
        await mail.probe()


async def test_for_trying_it_out_the_mail_is_a_file(open_chat, tmp_path):
    chat = await open_chat(None, mail={"sender": SENDER, "folder": tmp_path / "mail"})
    await ask_to_cancel(chat)
    code = re.search(r"code is (\d{6})", (tmp_path / "mail/ada@example.com.eml").read_text())[1]
    await chat.say(code, CANCEL[1])
    assert "is cancelled" in (await chat.say("yes")).answer


async def test_a_binding_from_before_proofs_were_recorded_keeps_only_the_status(open_chat, open_store):
    first = Schema(bindings.SCHEMA.name, bindings.SCHEMA.migrations[:1])
    row = "INSERT INTO bindings (brand, user, holder, customer, proved) VALUES (?, ?, ?, ?, ?)"
    values = (Scope().brand, Scope().user, "conversation:c", "ada", 4e9)
    await open_store().database(first).write(lambda db: db.execute(row, values))
    chat = await open_chat(None)
    assert (await chat.say(*WHERE)).answer.startswith("Order 1003 is delayed")
    assert "Please sign in" in (await chat.say(*CANCEL)).answer
