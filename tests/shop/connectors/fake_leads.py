"""HubSpot and Klaviyo, as far as leads need them."""

import html
import json
from itertools import count
from urllib.parse import unquote

from tests.loopback import Reply
from tests.shop.connectors.fake import Fake, route

WHEN = "2026-01-01T00:00:00Z"
OBJECTS, PREFERENCES = "/crm/objects/2026-03", "/communication-preferences/2026-03"


class LeadsFake(Fake):
    hangs_after = ""
    """The end of a path. The next write to it is carried out, and never answered."""
    refuses = None
    """The end of a path, to which no write is taken."""

    async def __call__(self, request):
        if request.method == "POST" and self.refuses and request.path.endswith(self.refuses):
            return self.error(403, "the key lacks a scope")
        if request.method == "POST" and self.hangs_after and request.path.endswith(self.hangs_after):
            self.hangs_after, self.hangs_after_write = "", True
        return await super().__call__(request)

    def refusal(self):
        return self.error(401, "the key is not valid")

    def throttling(self):
        reply = self.error(429, "slow down")
        reply.headers["Retry-After"] = "0"
        return reply


class FakeHubSpot(LeadsFake):
    def __init__(self):
        super().__init__()
        self.contacts, self.notes, self.statuses, self._ids = {}, {}, {}, count(101)
        self.blocked = set()
        """Addresses whose subscription is refused inside a 200."""

    def settings(self, url):
        return {"hubspot": {"url": url, "subscription_id": 7, "token_env": "LEADS_KEY"}}

    def seen(self, email):
        """What staff see of a contact: its name, its requests, and the record of its consent."""
        contact = self.contacts[email]
        names = (contact["properties"].get(field, "") for field in ("firstname", "lastname"))
        notes = [html.unescape(self.notes[each]["properties"]["hs_note_body"]) for each in contact["notes"]]
        return " ".join(names).strip(), notes, self.statuses.get(email, {}).get("legalBasisExplanation", "")

    def error(self, status, message):
        body = {
            "category": "ERROR",
            "correlationId": "aeb5f871-0000-4000-8000-000000000000",
            "message": message,
        }
        return Reply(body, status)

    def _object(self, id, properties):
        return {"id": id, "properties": properties, "archived": False, "createdAt": WHEN, "updatedAt": WHEN}

    def _done(self, results, **more):
        return {"status": "COMPLETE", "startedAt": WHEN, "completedAt": WHEN, "results": results, **more}

    @route("GET", f"{OBJECTS}/contacts")
    def list_contacts(self, request):
        return {"results": []}

    @route("GET", f"{OBJECTS}/contacts/([^/]+)")
    def contact(self, request, email):
        contact = self.contacts.get(unquote(email)) if request.query.get("idProperty") == ["email"] else None
        if contact is None:
            return self.error(404, "no such contact")
        notes = [{"id": each, "type": "contact_to_note"} for each in contact["notes"]]
        linked = {"associations": {"notes": {"results": notes}}} if notes else {}
        return self._object(contact["id"], contact["properties"]) | linked

    @route("POST", f"{OBJECTS}/contacts")
    def new_contact(self, request):
        properties = request.json["properties"]
        if properties["email"] in self.contacts:
            return self.error(409, "the contact exists")
        self.contacts[properties["email"]] = {
            "id": (id := str(next(self._ids))),
            "properties": properties,
            "notes": [],
        }
        return Reply(self._object(id, properties), 201)

    @route("POST", f"{OBJECTS}/notes")
    def new_note(self, request):
        id = str(next(self._ids))
        self.notes[id] = self._object(id, request.json["properties"])
        (link,) = request.json["associations"]
        next(each for each in self.contacts.values() if each["id"] == link["to"]["id"])["notes"].append(id)
        return Reply(self.notes[id], 201)

    @route("POST", f"{OBJECTS}/notes/batch/read", writes=False)
    def read_notes(self, request):
        return self._done([self.notes[each["id"]] for each in request.json["inputs"]])

    @route("GET", f"{PREFERENCES}/definitions")
    def definitions(self, request):
        flags = {"isActive": True, "isDefault": False, "isInternal": False}
        return self._done(
            [{"id": "7", "name": "News", "description": "", "createdAt": WHEN, "updatedAt": WHEN, **flags}]
        )

    @route("POST", f"{PREFERENCES}/statuses/([^/]+)")
    def set_status(self, request, email):
        if unquote(email) in self.blocked:
            error = {"status": "error", "category": "ERROR", "message": "opted out of all"}
            return self._done([], numErrors=1, errors=[error | {"context": {}, "errors": [], "links": {}}])
        status = request.json | {"subscriberIdString": unquote(email), "source": "API", "timestamp": WHEN}
        status["status"] = status.pop("statusState")
        self.statuses[unquote(email)] = status
        return self._done([status])

    @route("GET", f"{PREFERENCES}/statuses/([^/]+)")
    def status(self, request, email):
        return self._done([self.statuses[unquote(email)]] if unquote(email) in self.statuses else [])


class FakeKlaviyo(LeadsFake):
    def __init__(self):
        super().__init__()
        self.profiles, self.listed, self.unsubscribed = {}, set(), set()

    def settings(self, url):
        return {"klaviyo": {"url": url, "list_id": "News1", "api_key_env": "LEADS_KEY"}}

    def seen(self, email):
        profile = self.profiles[email]
        name = " ".join(profile.get(field, "") for field in ("first_name", "last_name")).strip()
        properties = profile["properties"]
        return (
            name,
            [properties["planhop_request"]],
            properties["planhop_consent"] if email in self.listed else "",
        )

    def error(self, status, message):
        return Reply({"errors": [{"id": "1", "code": "error", "title": "Error", "detail": message}]}, status)

    def admits(self, request):
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        typed = request.method == "GET" or request.headers["content-type"] == "application/vnd.api+json"
        return scheme == "Klaviyo-API-Key" and key in self.tokens and "revision" in request.headers and typed

    def _resource(self, kind, attributes):
        return {"type": kind, "id": "01", "attributes": attributes, "links": {"self": "https://example.com"}}

    @route("GET", "/api/profiles")
    def find(self, request):
        (wanted,) = request.query.get("filter", ['equals(email,"")'])
        email = json.loads(wanted.removeprefix("equals(email,").removesuffix(")"))
        consent = "SUBSCRIBED" if email in self.listed else "NEVER_SUBSCRIBED"
        consent = "UNSUBSCRIBED" if email in self.unsubscribed - self.listed else consent
        marketing = {"email": {"marketing": {"consent": consent, "can_receive_email_marketing": True}}}
        more = {"subscriptions": marketing} if "additional-fields[profile]" in request.query else {}
        found = [self._resource("profile", self.profiles[email] | more)] if email in self.profiles else []
        return {"data": found, "links": {"self": "https://example.com"}}

    @route("POST", "/api/profile-import")
    def upsert(self, request):
        given = request.json["data"]["attributes"]
        known = self.profiles.get(given["email"], {})
        profile = known | given | {"properties": known.get("properties", {}) | given["properties"]}
        self.profiles[given["email"]] = profile
        return Reply({"data": self._resource("profile", profile)}, 200 if known else 201)

    @route("POST", "/api/profile-subscription-bulk-create-jobs")
    def subscribe(self, request):
        job = request.json["data"]
        if job["relationships"]["list"]["data"]["id"] != "News1":
            return self.error(400, "no such list")
        self.listed |= {each["attributes"]["email"] for each in job["attributes"]["profiles"]["data"]}
        return Reply(status=202)

    @route("GET", "/api/lists/News1")
    def the_list(self, request):
        return {"data": self._resource("list", {"name": "News", "opt_in_process": "single_opt_in"})}
