"""Trustpilot, Feefo and Instagram, and a shop that answers on them."""

import base64
import hashlib
import hmac
import json
import time
from urllib.parse import parse_qs

from tests.loopback import Reply
from tests.shop.connectors.fake import Fake, route

ACCOUNT = "178400"
SECRETS = {
    "TRUSTPILOT_KEY": "the-trustpilot-key",
    "TRUSTPILOT_SECRET": "the-trustpilot-secret",
    "INSTAGRAM_TOKEN": "the-instagram-token",
    "INSTAGRAM_APP_SECRET": "the-app-secret",
    "INSTAGRAM_VERIFY_TOKEN": "the-verify-token",
}
WARRANTY = "If an item is damaged or faulty, what happens is that we repair it. Wear is excepted."
HELP_PAGE = f"# Help\n\n## Faults\n\n{WARRANTY}\n\n## Shipping\n\nWe ship to Canada in 9 days.\n"


class FakeTrustpilot(Fake):
    def __init__(self):
        super().__init__()
        self.reviews, self.page_size, self.empty_pages = {}, 100, 0
        self.refuses = self.drops_replies = False

    def add(self, id, stars, text):
        consumer = {"id": f"by-{id}", "displayName": "Ada Quill"}
        self.reviews[id] = {
            "id": id,
            "stars": stars,
            "text": text,
            "consumer": consumer,
            "companyReply": None,
        }

    @route("POST", "/oauth/oauth-business-users-for-applications/accesstoken", writes=False, open=True)
    def grant(self, request):
        both = base64.b64encode(b"the-trustpilot-key:the-trustpilot-secret").decode()
        if request.headers["authorization"] != f"Basic {both}":
            return self.refusal()
        return {"access_token": self.new_token(), "expires_in": "359999"}

    @route("GET", "/private/business-units/unit1/reviews")
    def listing(self, request):
        open_ = [each for each in self.reviews.values() if not each["companyReply"]]
        start = (int(request.query.get("page", [1])[0]) - 1 - self.empty_pages) * self.page_size
        links = [{"rel": "next-page"}] if start + self.page_size < len(open_) else []
        return {"reviews": open_[start : start + self.page_size] if start >= 0 else [], "links": links}

    @route("GET", r"/private/reviews/(\w+)")
    def review(self, request, id):
        return self.reviews[id]

    @route("POST", r"/private/reviews/(\w+)/reply")
    def reply(self, request, id):
        if self.refuses:
            return Reply({"message": "no such business user"}, 400)
        if not self.drops_replies:
            self.reviews[id]["companyReply"] = {"text": request.json["message"]}
        return Reply(status=201)


class FakeFeefo(Fake):
    def __init__(self):
        super().__init__()
        self.pages = [[]]

    def admits(self, request):
        return True

    @staticmethod
    def part(id, stars, text, days_old=0):
        made = int(1000 * (time.time() - 86400 * days_old))
        return {"id": id, "rating": {"rating": stars}, "review": text, "created_at": made}

    @route("GET", "/reviews/all")
    def listing(self, request):
        assert request.query["merchant_identifier"] == ["fennel&finch"]
        page = int(request.query.get("page", [1])[0])
        return {"summary": {"meta": {"pages": len(self.pages)}}, "reviews": self.pages[page - 1]}


class FakeInstagram(Fake):
    def __init__(self):
        super().__init__()
        self.tokens.add(SECRETS["INSTAGRAM_TOKEN"])
        self.threads = {}

    def refusal(self):
        return Reply(
            {"error": {"message": "Session has expired", "type": "OAuthException", "code": 190}}, 400
        )

    def throttling(self):
        return Reply({"error": {"message": "Application request limit reached", "code": 4}}, 403)

    @route("GET", f"/{ACCOUNT}")
    def account(self, request):
        return {"id": ACCOUNT, "username": "fennel"}

    @route("GET", r"/(\w+)/replies")
    def replies(self, request, id):
        thread, start = self.threads.get(id, []), int(request.query.get("after", [0])[0])
        paging = {"cursors": {"after": str(start + 1)}} | (
            {"next": "more"} if start + 1 < len(thread) else {}
        )
        return {"data": thread[start : start + 1], "paging": paging}

    @route("POST", r"/(\w+)/replies")
    def reply(self, request, id):
        (text,) = parse_qs(request.body.decode())["message"]
        self.threads.setdefault(id, []).append({"id": f"{id}r", "text": text})
        return {"id": f"{id}r"}


def comment(id, text, author="555", **more):
    value = {
        "id": id,
        "text": text,
        "from": {"id": author, "username": "ada_q"},
        "media": {"id": "9"},
        **more,
    }
    return {"field": "comments", "value": value}


def event(*changes, account=ACCOUNT):
    return json.dumps({"object": "instagram", "entry": [{"id": account, "changes": changes}]}).encode()


def signed(body, secret=SECRETS["INSTAGRAM_APP_SECRET"]):
    return {"X-Hub-Signature-256": f"sha256={hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()}"}
