// What the owner teaches the shop: answers, changes to help pages, and guidance.

import { button, fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { emptyState, heading } from "./forms.js";
import { answerForm, guidanceForm, pageForm, removal, signature } from "./teach-forms.js";
import { sentence, shortName } from "./words.js";

const TABS = { answers: "Answers", pages: "Help pages", guidance: "Guidance" };
const MOST_SHOWN = 50;
const STATES = { edited: "Edited", removed: "Removed", uploaded: "Replaced by an upload" };
const FILES = { changed: "File changed", gone: "File is gone" };

const address = (query) => `#/teach?${new URLSearchParams(query)}`;
let news = "";

export async function teachScreen(page, search = "") {
  const query = new URLSearchParams(search);
  const taught = await page.api.get("staff/teaching");
  /** Shows a list afresh, under a word on what was done. */
  function done(tab, words) {
    news = words;
    if (location.hash === address({ tab })) dispatchEvent(new Event("hashchange"));
    else location.hash = address({ tab });
  }
  const desk = { ...page, taught, done, mayTeach: page.me.role === "admin" };
  const [title, ...parts] = await viewFor(query)(desk, query);
  const told = news && h("p.notice.good", { role: "status" }, news);
  news = "";
  const onlyLooking =
    !desk.mayTeach &&
    h("p.notice.warn", {}, "Your key can look, and try the checks. Teaching takes an admin's key.");
  return { title: "Teach", node: h("div.screen.teach", {}, title, told, onlyLooking, parts) };
}

function viewFor(query) {
  if (query.has("page")) return pageView;
  return ["run", "question", "answer"].some((name) => query.has(name)) ? answerView : listView;
}

function listView(desk, query) {
  const tab = query.get("tab") in TABS ? query.get("tab") : "answers";
  const stale = desk.taught.pages.filter(({ file }) => file === "changed");
  const link = ([name, label]) =>
    h(
      "a",
      { href: address({ tab: name }), "aria-current": name === tab ? "page" : null },
      label,
      h("span.muted", {}, `${desk.taught[name].length}`),
    );
  return [
    heading("Teach", "What you teach here holds from the next message on."),
    stale.map(({ name, title }) =>
      h(
        "p.notice.warn",
        {},
        `The file of “${title}” has new changes, which shoppers don't get while your own change stands. `,
        h("a", { href: address({ page: name }) }, "Compare them"),
      ),
    ),
    h("nav.teach-tabs", { "aria-label": "What is taught" }, Object.entries(TABS).map(link)),
    { answers: answersView, pages: pagesView, guidance: guidanceView }[tab](desk),
  ];
}

/** A list that shows its first items, and finds the rest by their words. */
function searchable(items, label, textOf, viewOf, list, ...beside) {
  const more = h("p.muted");
  const show = (wanted = "") => {
    const found = items.filter((each) => textOf(each).toLowerCase().includes(wanted.trim().toLowerCase()));
    fill(list, found.slice(0, MOST_SHOWN).map(viewOf));
    const hidden = found.length - MOST_SHOWN;
    fill(
      more,
      hidden > 0 ? `${hidden} more. Search to find them.` : !found.length && "Nothing has those words.",
    );
  };
  const oninput = (event) => show(event.target.value);
  const box = h("input.field", { type: "search", placeholder: label, "aria-label": label, oninput });
  show();
  return h("section.stack", {}, h("div.teach-bar", {}, box, beside), list, more);
}

function answersView(desk) {
  const add =
    desk.mayTeach && h("a.primary", { href: address({ question: "" }) }, icon("plus"), "New answer");
  const answers = desk.taught.answers.toReversed();
  if (!answers.length) {
    const words = "Correct a reply from its conversation, or write an answer that your help pages lack.";
    const empty = emptyState(icon("pencil"), "No answers are taught yet", words);
    empty.append(add || "");
    return empty;
  }
  const view = (each) =>
    h(
      "article.box.stack",
      {},
      each.question
        ? h("h3", {}, each.question)
        : h(
            "p.notice.warn",
            {},
            "The question was erased with its shopper. Write one, so that this is found easily.",
          ),
      h("p.teach-text", {}, each.answer),
      each.corrects.map(({ sentence: old }) =>
        h("p.muted.teach-struck", {}, "In place of ", h("s", {}, old)),
      ),
      footer(desk, each, h("a.quiet", { href: address({ answer: each.id }) }, "Edit"), "answers"),
    );
  return searchable(
    answers,
    "Search the answers",
    (a) => `${a.question} ${a.answer}`,
    view,
    h("div.stack"),
    add,
  );
}

function footer(desk, item, edit, tab) {
  const remove = async () => {
    await desk.api.delete(`staff/teaching/items/${item.id}`);
    desk.done(tab, "Removed. Shoppers no longer get it.");
  };
  return h(
    "footer.teach-foot",
    {},
    signature(item),
    desk.mayTeach && [edit, removal("Remove", "Remove it", remove)],
  );
}

function pagesView({ taught: { pages }, mayTeach }) {
  const upload = mayTeach && h("a.plain", { href: "#/documents" }, icon("upload"), "Upload");
  if (!pages.length) return emptyState(icon("file"), "There are no help pages", "Add some under Documents.");
  const row = (each) =>
    h(
      "li",
      {},
      icon("file"),
      h(
        "a.name",
        { href: address({ page: each.name }) },
        each.title || shortName(each.name),
        h("small", {}, shortName(each.name), each.by && [" · ", signature(each)]),
      ),
      h("span.teach-badges", {}, badges(each)),
    );
  return searchable(pages, "Search the titles", (p) => `${p.title} ${p.name}`, row, h("ul.rows"), upload);
}

const badges = ({ state, file }) => [
  STATES[state] && h(`span.badge.${state === "removed" ? "idle" : "busy"}`, {}, STATES[state]),
  FILES[file] && h("span.badge.warn", {}, FILES[file]),
];

function guidanceView(desk) {
  const view = (each) => {
    const node = h("article.box.stack");
    const edit = () =>
      fill(node, guidanceForm(desk, each, show))
        .querySelector("textarea")
        .focus();
    const show = () =>
      fill(node, h("p", {}, each.text), footer(desk, each, button("quiet", edit, "Edit"), "guidance"));
    return show();
  };
  const small =
    "This shop runs on a small model. It sees guidance only when it writes an answer from your help pages, " +
    "may ignore it, and gets slower with each word. For a fact, teach an answer instead.";
  return h(
    "section.stack",
    {},
    h(
      "p.muted",
      {},
      "Say how shoppers are to be understood and answered. Guidance can't allow anything: " +
        "sign-in, confirmations and your rules for orders stay as they are.",
    ),
    desk.taught.small_model && h("p.notice.warn", {}, small),
    desk.taught.guidance.map(view),
    desk.mayTeach && h("div.box", {}, guidanceForm(desk)),
  );
}

async function answerView(desk, query) {
  const known = desk.taught.answers.find(({ id }) => id === query.get("answer"));
  if (query.has("answer") && !known) throw new Error("That answer has been removed.");
  const reply =
    query.has("run") &&
    (await reading(desk.api.get(`staff/teaching/runs/${encodeURIComponent(query.get("run"))}`)));
  const title = reply ? "Correct this reply" : known ? "Edit this answer" : "Teach an answer";
  const start = known ?? {
    question: reply ? reply.question : query.get("question"),
    answer: "",
    run_id: reply?.run_id,
  };
  return [
    [
      back("answers"),
      heading(title, "For a fact that holds for every shopper. It is found in other words too."),
    ],
    reply && replyView(reply),
    answerForm(desk, start, reply ? reply.cited : []),
  ];
}

function replyView({ message, reply, cited }) {
  const pages = [...Map.groupBy(cited, ({ document }) => document)];
  const link = ([document, [{ title }]]) =>
    document.endsWith("/answer.md") && document.startsWith("(taught)/")
      ? h(
          "a.plain",
          { href: address({ answer: document.split("/")[1] }) },
          icon("pencil"),
          "Edit the taught answer",
        )
      : h(
          "a.plain",
          { href: address({ page: document }) },
          icon("file"),
          `Edit “${title || shortName(document)}”`,
        );
  return h(
    "section.box.stack",
    { "aria-label": "The reply" },
    h("h2.eyebrow", {}, "The shopper"),
    h("p.teach-text", {}, message),
    h("h2.eyebrow", {}, "The assistant"),
    h("p.teach-text", {}, reply || "It has not replied yet."),
    pages.length > 0 &&
      h(
        "div.teach-foot.teach-cited",
        {},
        h("span.muted", {}, "If its source is wrong, mend that:"),
        pages.map(link),
      ),
  );
}

async function pageView(desk, query) {
  const page = await reading(desk.api.get("staff/teaching/page", { name: query.get("page") }));
  const { name, state, file, original, original_then: before } = page;
  const act = (path, words) => async () => {
    await desk.api.delete(`staff/teaching/${path}`, { name });
    desk.done("pages", words);
  };
  const about = h("p.meta", {}, shortName(name), badges(page), page.by && signature(page));
  const restore = act("change", "Shoppers get the page as its file has it.");
  const others = desk.mayTeach && [
    state !== "removed" &&
      removal(
        "Remove the page",
        "Remove it",
        act("page", "The page is removed. You can bring it back here."),
      ),
    state !== "original" &&
      (file === "gone"
        ? removal("Delete this version", "Delete it for good", act("change", "The page is deleted."))
        : removal("Bring back the original", "Drop my change", restore)),
  ];
  return [
    [back("pages"), h("div", {}, heading(page.title || shortName(name)), about)],
    file === "changed" && changesView(before, original),
    pageForm(desk, page),
    h("div.actions", {}, others),
    state !== "original" &&
      original &&
      h("details", {}, h("summary", {}, "What its file says"), h("pre.box.teach-text.code", {}, original)),
  ];
}

function changesView(before, now) {
  const [old, fresh] = [before, now].map((text) => text.split("\n\n"));
  const only = (these, those, tag) =>
    these.filter((each) => !those.includes(each)).map((each) => h("p", {}, h(tag, {}, each)));
  return h(
    "section.notice.warn.stack.teach-changes",
    { "aria-label": "Changes in the file" },
    h("strong", {}, "The file has changed since, and shoppers don't get these changes."),
    only(old, fresh, "del"),
    only(fresh, old, "ins"),
    h("p", {}, "Copy what you want into your version and save it, or bring back the original."),
  );
}

const back = (tab) => h("a.teach-back", { href: address({ tab }) }, `← ${TABS[tab]}`);

const reading = (request) =>
  request.catch((error) => {
    throw new Error(sentence(error.message));
  });
