"""Zendesk and Chatwoot, as far as tickets need them. As there, a message is public unless it says not."""

from dataclasses import dataclass, field
from itertools import count
from urllib.parse import parse_qs

from tests.loopback import Reply, hang
from tests.shop.connectors.fake import Fake, route

ACCOUNT = "/api/v1/accounts/3"
NOT_THERE = Reply({"error": "not found"}, 404)


@dataclass
class Thread:
    email: str
    fields: dict
    closed: bool = False
    messages: list = field(default_factory=list)
    """Each a text, and whether the shopper can see it."""


class DeskFake(Fake):
    def __init__(self):
        super().__init__()
        self.threads, self.unwelcome, self._numbers = {}, set(), count(41)
        self.outage = None
        """"refusing" or "silent"."""
        self.hangs_after = ""
        """The end of a path. The next write to it is carried out, and never answered."""
        self.then_fails = False
        """An outage begins with that write."""

    @property
    def notes(self):
        return [text for thread in self.threads.values() for text, _ in thread.messages if "planhop-" in text]

    async def __call__(self, request):
        if self.outage:
            return await hang(request) if self.outage == "silent" else Reply("down for repairs", 503)
        if request.method != "GET" and self.hangs_after and request.path.endswith(self.hangs_after):
            self.hangs_after, self.hangs_after_write = "", True
            self.outage = "refusing" if self.then_fails else None
        return await super().__call__(request)


class FakeZendesk(DeskFake):
    OPENING, ADDING = ("/tickets",), "/tickets/41"

    def settings(self, url):
        return {"zendesk": {"url": url, "client_id_env": "DESK_ID", "client_secret_env": "DESK_KEY"}}

    def _ticket(self, number):
        thread = self.threads[number]
        status = "solved" if thread.closed else "open"
        kept = {name: thread.fields.get(name) for name in ("external_id", "assignee_id")}
        return {"id": number, "status": status, **kept}

    @route("GET", "/api/v2/users/me")
    def me(self, request):
        return {"user": {"id": 7, "role": "admin"}}

    @route("GET", r"/api/v2/tickets/(\d+)")
    def one(self, request, number):
        return {"ticket": self._ticket(int(number))} if int(number) in self.threads else NOT_THERE

    @route("POST", "/oauth/tokens", writes=False, open=True)
    def grant(self, request):
        form = parse_qs(request.body.decode())
        if form["client_secret"] != ["granted-token-1"] or "scope" not in form:
            return Reply({"error": "invalid_client"}, 401)
        return {"access_token": self.new_token(), "token_type": "bearer", "expires_in": 1800}

    @route("GET", "/api/v2/tickets")
    def tickets(self, request):
        every = [self._ticket(number) for number in self.threads]
        wanted = request.query.get("external_id")
        return {"tickets": [each for each in every if not wanted or each["external_id"] in wanted]}

    @route("GET", "/api/v2/tickets/show_many")
    def many(self, request):
        numbers = map(int, request.query["ids"][0].split(","))
        return {"tickets": [self._ticket(number) for number in numbers if number in self.threads]}

    @route("POST", "/api/v2/tickets")
    def create(self, request):
        ticket = request.json["ticket"]
        email, comment = ticket.get("requester", {}).get("email", ""), ticket["comment"]
        if email in self.unwelcome or len(comment["body"].encode()) > 65_535:
            return Reply({"error": "RecordInvalid"}, 422)
        first = (comment["body"], comment.get("public", True))
        self.threads[number := next(self._numbers)] = Thread(email, ticket, messages=[first])
        return Reply({"ticket": self._ticket(number)}, 201)

    @route("PUT", r"/api/v2/tickets/(\d+)")
    def update(self, request, number):
        if not (thread := self.threads.get(int(number))):
            return NOT_THERE
        changes = request.json["ticket"]
        assignee = changes.get("assignee_id", thread.fields.get("assignee_id"))
        if changes["status"] == "solved" and (assignee is None or assignee in self.unwelcome):
            return Reply({"error": "RecordInvalid", "description": "Record validation errors"}, 422)
        thread.fields["assignee_id"] = assignee
        if comment := changes.get("comment"):
            thread.messages.append((comment["body"], comment.get("public", True)))
        thread.closed = changes["status"] == "solved"
        return {"ticket": self._ticket(int(number))}

    @route("GET", r"/api/v2/tickets/(\d+)/comments")
    def comments(self, request, number):
        """Two a page, and the first page is empty."""
        if not (thread := self.threads.get(int(number))):
            return NOT_THERE
        start = int(request.query.get("page[after]", ["-2"])[0])
        page = thread.messages[start : start + 2] if start >= 0 else []
        meta = {"has_more": start + 2 < len(thread.messages), "after_cursor": str(start + 2)}
        return {"comments": [{"body": text, "public": public} for text, public in page], "meta": meta}


class FakeChatwoot(DeskFake):
    OPENING, ADDING = ("/contacts", "/conversations", "/messages"), "/messages"

    def __init__(self):
        super().__init__()
        # Two pages of addresses that merely contain the one that the tests use.
        self.contacts = [{"id": id, "email": f"{id}ada@example.com"} for id in range(1, 31)]

    def settings(self, url):
        return {"chatwoot": {"url": url, "account_id": 3, "inbox_id": 5, "token_env": "DESK_KEY"}}

    def admits(self, request):
        return request.headers.get("api_access_token") in self.tokens

    def _conversation(self, number):
        thread = self.threads[number]
        status = "resolved" if thread.closed else "open"
        return {
            "id": number,
            "status": status,
            "additional_attributes": thread.fields["additional_attributes"],
        }

    @route("GET", f"{ACCOUNT}/inboxes/5")
    def inbox(self, request):
        return {"id": 5, "name": "Assistant"}

    @route("GET", f"{ACCOUNT}/contacts/search")
    def search(self, request):
        text, start = request.query["q"][0], 15 * (int(request.query["page"][0]) - 1)
        found = [each for each in self.contacts if text in f"{each.get('email')} {each.get('identifier')}"]
        return {"meta": {}, "payload": found[start : start + 15]}

    @route("POST", f"{ACCOUNT}/contacts")
    def new_contact(self, request):
        email = request.json.get("email")
        if email and email in {*self.unwelcome, *(each.get("email") for each in self.contacts)}:
            return Reply({"message": "Email is invalid or taken"}, 422)
        self.contacts.append(contact := request.json | {"id": len(self.contacts) + 1})
        return {"payload": {"contact": contact}}

    @route("GET", rf"{ACCOUNT}/contacts/(\d+)/conversations")
    def conversations(self, request, contact):
        theirs = [
            number for number, each in self.threads.items() if each.fields["contact_id"] == int(contact)
        ]
        return {"payload": [self._conversation(number) for number in theirs[::-1][:20]]}

    @route("POST", f"{ACCOUNT}/conversations")
    def create(self, request):
        email = self.contacts[request.json["contact_id"] - 1].get("email", "")
        self.threads[number := next(self._numbers)] = Thread(email, request.json)
        return self._conversation(number)

    @route("GET", rf"{ACCOUNT}/conversations/(\d+)")
    def show(self, request, number):
        return self._conversation(int(number)) if int(number) in self.threads else NOT_THERE

    @route("POST", rf"{ACCOUNT}/conversations/(\d+)/toggle_status")
    def toggle(self, request, number):
        if not (thread := self.threads.get(int(number))):
            return NOT_THERE
        thread.closed = request.json["status"] == "resolved"
        return {"payload": {"success": True}}

    @route("POST", rf"{ACCOUNT}/conversations/(\d+)/messages")
    def post(self, request, number):
        messages = self.threads[int(number)].messages
        messages.append((request.json["content"], not request.json.get("private")))
        return {"id": len(messages), "content": request.json["content"]}

    @route("GET", rf"{ACCOUNT}/conversations/(\d+)/messages")
    def messages(self, request, number):
        """The latest two before the one that is named."""
        if not (thread := self.threads.get(int(number))):
            return NOT_THERE
        every = [{"id": id, "content": text} for id, (text, _) in enumerate(thread.messages, 1)]
        return {"payload": every[: int(request.query.get("before", [len(every) + 1])[0]) - 1][-2:]}
