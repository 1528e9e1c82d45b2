// For staff: the Inbox and Conversations. Each is a list, with one conversation open beside it.

import { button, fill, h, keyed, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { emptyState } from "./forms.js";
import { AGES, outcomeBadge, OUTCOMES, ratingMark, stateBadge, titled, whoIs } from "./standing.js";
import { threadView } from "./thread.js";
import { moment, sentence } from "./words.js";

const PAGE = 50;
const MOST_REFRESHED = 200;
const MOST_COUNTED = 1000;
const TYPING_MS = 250;
const SETTLING_MS = 700;
const VIEWS = { open: "Open", mine: "Mine", closed: "Closed" };

export function inboxScreen(page, query) {
  return workspace(page, query, {
    title: "Inbox",
    path: "inbox",
    controls(asked, change) {
      const tabs = Object.entries(VIEWS).map(([view, name]) =>
        button("tab", () => change({ view: view === "open" ? "" : view }), name, h("span.count")),
      );
      return {
        node: h("div.tabs", { role: "group", "aria-label": "Which conversations" }, tabs),
        update(overview) {
          Object.keys(VIEWS).forEach((view, place) => {
            const count = overview[view];
            set(tabs[place], { "aria-pressed": view === (asked.get("view") ?? "open") });
            fill(tabs[place].lastChild, count && `${count}${count >= MOST_COUNTED ? "+" : ""}`);
          });
        },
      };
    },
    queryOf: (asked) => ({ view: asked.get("view") ?? "open" }),
    timeOf: ({ since }) => since,
    empty: (asked) =>
      ({
        mine: ["Nothing is yours", "Conversations that are assigned to you appear here."],
        closed: ["Nothing is closed", "Closed conversations are kept here, and can be reopened."],
      })[asked.get("view")] ?? ["All is seen to", "Tickets, approvals and drafts appear here as they come."],
  });
}

export function conversationsScreen(page, query) {
  return workspace(page, query, {
    title: "Conversations",
    path: "conversations",
    controls: filters,
    queryOf(asked) {
      const day = (text, more = 0) => {
        const date = new Date(`${text}T00:00`);
        return Number.isNaN(+date) ? "" : date.setDate(date.getDate() + more) / 1000;
      };
      const today = new Date().toLocaleDateString("sv");
      const age = asked.get("age");
      const dates =
        age === "between"
          ? { since: day(asked.get("from")), before: day(asked.get("to"), 1) }
          : { since: age in AGES && day(today, 1 - age) };
      const named = ["words", "outcome", "rating", "agent"].map((name) => [name, asked.get(name)]);
      return Object.fromEntries([...named, ...Object.entries(dates)].filter(([, value]) => value));
    },
    timeOf: ({ started }) => started,
    empty: (asked) =>
      [...asked.keys()].some((name) => name !== "open")
        ? ["Nothing matches", "Try fewer words or filters."]
        : ["No conversations yet", "Every shopper's conversation appears here as it begins."],
  });
}

function filters(asked, change, overview) {
  let typing;
  const choice = (name, label, any, options) =>
    h(
      "select.field",
      { "aria-label": label, onchange: ({ target }) => change({ [name]: target.value }) },
      [["", any], ...options].map(([value, text]) =>
        h("option", { value, selected: value === asked.get(name) }, text),
      ),
    );
  const date = (name, label) =>
    h("input.field", {
      type: "date",
      "aria-label": label,
      value: asked.get(name),
      onchange: ({ target }) => change({ [name]: target.value }),
    });
  const search = h("input.field.search", {
    type: "search",
    maxlength: 200,
    placeholder: "Search words, names and orders",
    "aria-label": "Search",
    value: asked.get("words"),
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => search.isConnected && change({ words: search.value.trim() }), TYPING_MS);
    },
  });
  const dates = [date("from", "From"), date("to", "To")];
  const outcomes = Object.entries(OUTCOMES).map(([value, [name]]) => [value, name]);
  const ratings = Object.entries({ good: "Helpful", bad: "Not helpful", none: "Not rated" });
  const agents = overview.agents.map((name) => [name, titled(name)]);
  return {
    node: h(
      "div.filters",
      { role: "search" },
      search,
      choice("outcome", "Outcome", "Any outcome", outcomes),
      choice("rating", "Rating", "Any rating", ratings),
      choice("agent", "Agent", "Any agent", agents),
      choice("age", "Date", "Any date", [...Object.entries(AGES), ["between", "Between dates"]]),
      dates,
    ),
    update: () => dates.forEach((each) => (each.hidden = asked.get("age") !== "between")),
  };
}

async function workspace(page, query, { title, path, controls, queryOf, timeOf, empty }) {
  const { api, signal } = page;
  const asked = new URLSearchParams(query);
  let overview = await api.get("staff/inbox/overview");
  let [listed, next, loads, thread] = [new Map(), null, 0, null];
  let wanted = PAGE; // kept, so that a refresh which overtakes "Show more" brings that page too
  const [rows, nothing, problem] = [h("ul.talks"), h("div"), h("p.problem", { role: "alert" })];
  const more = set(button("plain.more", () => load(true), "Show more"), { hidden: true });
  const detail = h("section.detail", { "aria-label": "The conversation" });
  const drawNothing = redrawing(nothing);
  const address = (changes = {}) => {
    const all = Object.entries({ ...Object.fromEntries(asked), ...changes }).filter(([, value]) => value);
    return `#/${path}${all.length ? `?${new URLSearchParams(all)}` : ""}`;
  };

  /** The address follows, and the screen is not drawn again. */
  function go(changes, how) {
    for (const [name, value] of Object.entries(changes)) value ? asked.set(name, value) : asked.delete(name);
    history[how](null, "", address());
  }

  function change(changes) {
    go(changes, "replaceState");
    [listed, wanted] = [new Map(), PAGE];
    return load();
  }

  const showRows = keyed(rows, (id) => {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      if (event.detail > 1 || id === asked.get("open")) return; // the list may have moved since the first click
      go({ open: id }, "pushState");
      open(true);
    };
    const link = h("a", { onclick });
    const draw = redrawing(link);
    return {
      node: h("li", {}, link),
      update() {
        const each = listed.get(id);
        set(link, { href: address({ open: id }), "aria-current": id === asked.get("open") ? "true" : null });
        draw(each.version, () => rowOf(each, timeOf(each), path === "inbox"));
      },
    };
  });

  function draw() {
    bar.update(overview);
    showRows([...listed.keys()]);
    more.hidden = !next;
    const words = listed.size === 0 && empty(asked);
    drawNothing(words, () => words && emptyState(icon(path === "inbox" ? "inbox" : "chat"), ...words));
  }

  /** The next page, or else afresh as many as are shown. */
  async function load(further = false) {
    const mine = (loads += 1);
    const found = further ? [...listed.values()] : [];
    if (further) wanted = found.length + PAGE;
    let after = further ? next : null;
    try {
      do {
        const limit = Math.min(wanted - found.length, MOST_REFRESHED);
        const got = await api.get(`staff/${path}`, { ...queryOf(asked), limit, ...(after && { after }) });
        found.push(...got.conversations);
        after = got.next;
      } while (after && found.length < wanted);
      if (mine !== loads) return;
      [listed, next] = [new Map(found.map((each) => [each.id, each])), after];
      fill(problem);
      draw();
    } catch (error) {
      if (mine === loads) fill(problem, sentence(error.message));
    }
  }

  function open(focus) {
    const id = asked.get("open");
    const back = () => {
      go({ open: "" }, "pushState");
      open();
      heading.focus();
    };
    page.panel.close();
    thread?.leave();
    thread = id && threadView(id, page, { colleagues: overview.colleagues, back, focus });
    set(node, { "data-reading": id ? "" : null });
    fill(detail, thread?.node ?? emptyState(icon("chat"), "No conversation is open", "Choose one from the list."));
    if (listed.size) draw();
  }

  /** Changes that come while one is being shown are shown together, a moment later. */
  let [stale, refreshing] = [false, false];
  async function refresh() {
    stale = true;
    if (refreshing) return;
    refreshing = true;
    while (stale && !signal.aborted) {
      stale = false;
      overview = await api.get("staff/inbox/overview").catch(() => overview);
      await Promise.all([load(), thread?.refresh()]);
      await new Promise((resolve) => setTimeout(resolve, SETTLING_MS));
    }
    refreshing = false;
  }

  const [heading, bar] = [h("h1", { tabindex: -1 }, title), controls(asked, change, overview)];
  const offline = h("p.notice.warn", { role: "status", hidden: true }, "The connection was lost. Trying again.");
  const list = h(
    "section.listing",
    { "aria-label": title },
    h("header", {}, heading, bar.node, offline, problem),
    h("div.scrolling", {}, rows, more, nothing),
  );
  const node = h("div.workspace", {}, list, detail);

  const run = asked.get("run");
  const [holder] = run ? (await api.get("staff/conversations", { run })).conversations : [];
  if (run && !signal.aborted) go({ run: "", open: holder?.id }, "replaceState");
  await load();
  open();
  if (run && !holder)
    fill(detail, emptyState(icon("alert"), "That reply is in no conversation", "It was a colleague's own question, or has been deleted."));
  signal.addEventListener("abort", () => thread?.leave());
  api
    .follow("staff/inbox/events", {
      after: -1,
      signal,
      onEvent: refresh,
      onAttached: () => (offline.hidden = true),
      onLost: () => (offline.hidden = false),
    })
    .catch((error) => fill(problem, sentence(error.message)));
  return { title, node };
}

function rowOf(conversation, time, inInbox) {
  const { opening, assignee, rating, state, ticket } = conversation;
  return [
    h("span.who", {}, h("strong", {}, whoIs(conversation)), moment(time)),
    h("span.opening", {}, opening || `Ticket ${ticket}`),
    h(
      "span.marks",
      {},
      (inInbox || state !== "closed") && stateBadge(conversation),
      (!inInbox || state === "closed") && outcomeBadge(conversation),
      ratingMark(rating),
      assignee && h("span.assignee", { title: `Assigned to ${assignee}` }, assignee),
    ),
  ];
}
