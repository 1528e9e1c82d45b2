"""The agents that answer in public, and the sites that they answer on."""

from collections.abc import Mapping, Sequence

from planhop.core.errors import InputError
from planhop.core.plan import Plan, single_step
from planhop.core.tool import ToolContext
from planhop.roles.team.agent import Agent, Task
from planhop.shop.reviews.checks import contacts_in, private_data_in
from planhop.shop.reviews.posting import POST_REPLY, Ledger, Posting
from planhop.shop.reviews.posts import COMMENT_RESPONSE, REVIEW_RESPONSE, Post, ReviewSite, TakesReplies
from planhop.shop.reviews.replies import DRAFT_REPLY, Replies
from planhop.shop.services import Connector, Services
from planhop.shop.settings import ReplySettings, ShopSettings
from planhop.shop.support.help_pages import HELP


class PublicReplies:
    def __init__(self, settings: ShopSettings, services: Services, sites: Mapping[str, Connector]) -> None:
        self.reviews, self.instagram, self.sites = settings.reviews, settings.instagram, sites
        self.ledger = Ledger(services.store, services.brand)
        self._shop_name, self._voice = settings.name, services.voice
        taking = {name: site for name, site in self.sites.items() if isinstance(site, TakesReplies)}
        self._posting = Posting(self.ledger, taking, self._check)

    @property
    def review_sites(self) -> Sequence[ReviewSite]:
        return [site for site in self.sites.values() if isinstance(site, ReviewSite)]

    def needs_approval(self, post: Post) -> bool:
        if post.site == "instagram":
            return not (self.instagram and self.instagram.post)
        least = self.reviews and self.reviews.post_from_stars
        return not (post.site == "trustpilot" and least and (post.stars or 0) >= least)

    def agents(self) -> Sequence[Agent]:
        kinds = ((REVIEW_RESPONSE, "review", self.reviews), (COMMENT_RESPONSE, "comment", self.instagram))
        return [self._agent(name, noun, settings) for name, noun, settings in kinds if settings]

    def _agent(self, name: str, noun: str, settings: ReplySettings) -> Agent:
        async def plan(task: Task) -> Plan:
            if entry := await self.ledger.approved(task.scope.user, task.conversation or ""):
                return single_step(POST_REPLY, text=entry.reply)
            return single_step(DRAFT_REPLY, message=task.request)

        return Agent(
            name=name,
            purpose=f"public replies to {noun}s",
            tools=[self._posting.as_tool()],
            writing_tools=Replies(noun, settings, self._shop_name, self._voice, self._goes_unread).tools,
            knowledge=[HELP],
            preapproved=[POST_REPLY],  # sending the draft was the approval
            plan=plan,
            direct=True,
            deliver=self._posting.deliver,
        )

    async def _goes_unread(self, context: ToolContext) -> bool:
        entry = await self.ledger.entry(context.scope.user, context.conversation or "")
        return entry is not None and not self.needs_approval(entry.post)

    def _check(self, reply: str) -> None:
        both = filter(None, (self.reviews, self.instagram))
        own = [text for each in both for text in (each.contact, each.sign_off)]
        if kind := private_data_in(reply, [*own, *contacts_in(" ".join(own))]):
            raise InputError(
                f"a public reply can't hold {kind}; take it out or, if it is the shop's, put it in `contact`"
            )
