"""E-mails what staff wrote to a customer who has left the chat."""

import logging
import re
import time

from planhop.conversations.records import Entry
from planhop.conversations.store import ConversationStore, Thread
from planhop.core.errors import PlanhopError
from planhop.shop.orders.addresses import EMAIL
from planhop.shop.orders.mail import Mail

_MARKS = re.compile(r" ?\[\d+\]")


async def mail_unseen(store: ConversationStore, thread: Thread, mail: Mail | None, shop: str) -> None:
    """All of them in one e-mail. They are claimed before it is sent, so no process sends them again."""
    conversation = thread.conversation
    place, keys = (conversation.brand, conversation.id), [each.key for each in thread.entries]
    if not (mail and EMAIL.fullmatch(conversation.contact)):
        await store.deliver(*place, ["pending"], "unseen", keys)
        return
    if not (messages := await store.deliver(*place, ["pending"], "mailing", keys)):
        return
    keys, shop = [each.key for each in messages], " ".join(shop.split()) or "our shop"
    said = [_MARKS.sub("", each.text) if each.kind == "sent" else each.text for each in messages]
    # The address may be one that a visitor typed, so none of their own words go to it.
    text = "\n\n".join([*said, f"-- \nYou had left your chat with {shop}, so we have sent this by e-mail.\n"])
    try:
        await mail.send(conversation.contact, f"A reply from {shop}", text)
    except PlanhopError as error:
        logging.getLogger(__name__).warning("a reply was not e-mailed: %s", error)
        await store.deliver(*place, ["mailing"], "failed", keys)
        failure = Entry(key=f"{keys[0]}:undelivered", at=time.time(), kind="undelivered")
        await store.act(*place, lambda _: [failure])
    else:
        await store.deliver(*place, ["mailing"], "mailed", keys)
