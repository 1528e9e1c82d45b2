// One customer's conversation: what was said and done, what waits for staff, and the box to reply in.

import { button, fill, h, keyed, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { stickToEnd } from "../shared/scroll.js";
import { approvalView } from "./approval.js";
import { emptyState } from "./forms.js";
import { lineView } from "./lines.js";
import { replyBox } from "./reply-box.js";
import { outcomeBadge, stateBadge, whoIs } from "./standing.js";
import { counted, moment, sentence } from "./words.js";

const REPLIES_SHOWN = 50;
const MOST_REPLIES = 1000;
const DONE = {
  take_over: "Taken over",
  hand_back: "Handed back",
  assign: "Assigned",
  close: "Closed",
  resolve: "Resolved",
  reopen: "Reopened",
};

export function threadView(id, page, { colleagues, back, focus }) {
  const { api, me } = page;
  const [path, leaving] = [`staff/conversations/${encodeURIComponent(id)}`, new AbortController()];
  const [about, tools, lines, approvals, summary] = ["about", "tools", "lines", "approvals", "ticket"].map((name) =>
    h(`div.${name}`),
  );
  const problem = h("p.problem", { role: "alert" });
  const working = h("p.working", { hidden: true });
  let [view, replies, busy] = [null, REPLIES_SHOWN, false];

  /** What the parts of the view are given. `decided` is the run whose write this reader last decided. */
  const thread = { page, path, show, refresh, decided: null, tell: (words) => fill(problem, sentence(words)) };
  const box = replyBox(id, thread);
  const earlier = button("plain.earlier", () => refresh((replies = Math.min(replies + REPLIES_SHOWN, MOST_REPLIES))));
  const content = h("div.content", {}, set(earlier, { hidden: true }), summary, lines, working, approvals);
  const log = h("div.scrolling", { role: "log", tabindex: 0, "aria-label": "Messages" }, content);
  const leave = set(button("quiet.square.back", back, icon("arrow")), { "aria-label": "Back to the list" });
  const node = h("div.thread", {}, h("header", {}, leave, about, tools, problem), log, box.node);
  const scroller = stickToEnd(log, content, leaving.signal);
  const [drawAbout, drawTools, drawSummary] = [about, tools, summary].map(redrawing);
  const showLines = keyed(lines, (key) => lineView(() => view.lines.find((each) => each.id === key), thread));
  const nameOf = ({ run_id, request }) => `${run_id}/${request.id}`;
  const showApprovals = keyed(approvals, (key) =>
    approvalView(() => view.approvals.find((each) => nameOf(each) === key), thread),
  );

  async function act(type, more) {
    if (busy) return;
    busy = true;
    fill(problem);
    try {
      show(await api.post(`${path}/actions`, { type, asked: view.conversation.asked, ...more }));
      page.announce(DONE[type]);
      if (type === "take_over") box.focus();
      else if (!tools.contains(document.activeElement)) about.querySelector("h2").focus();
    } catch (error) {
      fill(problem, sentence(error.message));
      drawTools(null, () => null);
      await refresh();
    }
    busy = false;
  }

  function toolsOf({ state, taken, assignee, channel, outcome }) {
    // After the first click of two, another button may stand in its place.
    const doing = (kind, type, ...label) => button(kind, ({ detail }) => detail > 1 || act(type), label);
    const assign = h(
      "select.field",
      { "aria-label": "Assignee", onchange: ({ target }) => act("assign", { to: target.value || null }) },
      [...new Set(["", ...colleagues, assignee])].map((name) =>
        h("option", { value: name, selected: name === assignee }, name === me.user ? `${name} (you)` : name || "Unassigned"),
      ),
    );
    const [isOpen, isChat] = [state && state !== "closed", channel === "chat"];
    const last = view.lines.findLast((each) => each.run_id);
    return [
      isChat && (taken ? doing("plain", "hand_back", "Hand back") : doing("primary", "take_over", "Take over")),
      (isOpen || outcome !== "resolved") && doing("plain", "resolve", icon("check"), "Resolve"),
      isOpen && doing("plain", "close", "Close"),
      state === "closed" && doing("plain", "reopen", "Reopen"),
      assign,
      isChat && last && h("a.quiet", { href: `#/checks?save=${last.run_id}` }, "Save as a check"),
    ];
  }

  function show(fresh) {
    if (view && fresh.conversation.version < view.conversation.version) return;
    const [isFirst, { conversation }] = [!view, (view = fresh)];
    const { state, taken, assignee, outcome, contact, customer, ticket, started } = conversation;
    drawAbout([state, outcome, contact, customer, ticket], () => [
      h("h2", { tabindex: -1 }, whoIs(conversation)),
      h(
        "p.meta",
        {},
        stateBadge(conversation),
        outcomeBadge(conversation),
        ticket && h("span", {}, `Ticket ${ticket}`),
        contact && h("span", {}, customer ? contact : "Not verified"),
        h("span", {}, "Began ", moment(started)),
      ),
    ]);
    const lastRun = view.lines.findLast((each) => each.run_id)?.run_id;
    drawTools([state, taken, assignee, outcome, lastRun], () => toolsOf(conversation));
    drawSummary(view.summary, () => view.summary && [h("h3.eyebrow", {}, `Ticket ${ticket}`), h("p", {}, view.summary)]);
    const goesWithTakeover = ({ kind, at }) =>
      kind === "assigned" && view.lines.some((each) => each.kind === "taken_over" && each.at === at);
    showLines(view.lines.filter((each) => !goesWithTakeover(each)).map((each) => each.id));
    showApprovals(view.approvals.map(nameOf));
    set(earlier, { hidden: !view.earlier }).textContent = `Show earlier (${counted(view.earlier, "message")})`;
    set(working, { hidden: !view.working }).textContent =
      taken || me.assist ? "The assistant is drafting a reply" : "The assistant is replying";
    box.update(view);
    if (!isFirst) return;
    scroller.toEnd();
    if (focus) about.querySelector("h2").focus();
  }

  async function refresh() {
    try {
      show(await api.get(path, { replies }));
    } catch (error) {
      if (error.status === 404) fill(node, h("header", {}, leave), emptyState(icon("alert"), "This can't be shown", sentence(error.message)));
      else fill(problem, sentence(error.message));
    }
  }

  refresh();
  return { node, refresh, leave: () => leaving.abort() };
}
