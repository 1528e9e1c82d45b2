// A line of a customer's conversation: a message, or a note of what staff did. And a reply's plan and sources.

import { part } from "../shared/blocks.js";
import { button, fill, h, redrawing, set } from "../shared/dom.js";
import { citedView } from "./citation.js";
import { section, sourceView, stepView } from "./evidence.js";
import { graphView } from "./graph.js";
import { Run } from "./run.js";
import { ratingMark, titled } from "./standing.js";
import { cost, duration, moment, sentence, statusBadge } from "./words.js";

const NOTES = {
  taken_over: (by) => `${by} took over`,
  handed_back: (by) => `${by} handed it back to the assistant`,
  assigned: (by, to) => (to ? `${by} assigned it to ${to === by ? "themselves" : to}` : `${by} unassigned it`),
  approved: (by, write) => `${by} approved: ${write}`,
  edited: (by, write) => `${by} edited: ${write}`,
  declined: (by, write) => `${by} declined: ${write}`,
  discarded: (by) => `${by} discarded a draft`,
  closed: (by) => `${by} closed it`,
  resolved: (by) => `${by} marked it resolved`,
  reopened: (by) => `${by} put it in the inbox`,
  ticket: (_, id) => `Passed to staff as ticket ${id}`,
  undelivered: () => "The shopper has left, and the e-mail could not be sent",
};
const DELIVERIES = {
  pending: "Not seen yet",
  seen: "Seen",
  unseen: "Not seen, and can't be e-mailed",
  mailing: "Being e-mailed",
  mailed: "E-mailed",
  failed: "The e-mail failed",
};

export function lineView(current, thread) {
  const { kind } = current();
  const node = h(kind in NOTES ? "p.deed" : `article.line.${kind}`);
  const draw = redrawing(node);
  return { node, update: () => draw(current(), () => (kind in NOTES ? noteOf : messageOf)(current(), thread)) };
}

function noteOf({ kind, by, text, at }) {
  const [first, ...details] = text.split("\n");
  return [h("span", { title: details.join("\n") || null }, NOTES[kind](by || "Staff", first)), moment(at)];
}

function messageOf({ kind, by, at, text, parts, citations, run_id: runId, agents, rating, unanswered, delivery }, thread) {
  const cite = (number) => {
    const source = citations.find((each) => each.number === number);
    const open = () =>
      thread.page.panel.show(`Source ${number}`, () => section(source.title, h("p.value", {}, source.quote)));
    return source && set(button("citation", open, `${number}`), { "aria-label": `Source ${number}`, title: source.title });
  };
  const speaker = { customer: "Shopper", assistant: "Assistant" }[kind] ?? (by || "Staff");
  return [
    h("header", {}, h("strong", {}, speaker), kind === "assistant" && agents.map(titled).join(", "), " ", moment(at)),
    kind === "customer"
      ? h("p.bubble", {}, text)
      : h("div.bubble.prose", {}, joined(parts.length ? parts : [{ text }]).map((each) => part(each, cite))),
    kind !== "customer" &&
      h(
        "footer",
        {},
        unanswered && h("span.badge.bad", {}, "Unanswered"),
        ratingMark(rating),
        runId && workingsButton(runId, thread),
        runId && h("a", { href: `#/teach?run=${runId}` }, "Correct this"),
        delivery && h(delivery === "failed" ? "span.danger" : "span", {}, DELIVERIES[delivery]),
      ),
  ];
}

/** A reply streams in pieces, which are Markdown only together. */
function joined(parts) {
  const whole = [];
  for (const { text, block } of parts)
    if (!block && whole.length && !whole.at(-1).block) whole.at(-1).text += text;
    else whole.push({ text, block });
  return whole;
}

export function workingsButton(runId, { page }) {
  function open() {
    const node = h("div.workings", {}, h("p.working", {}, "Reading"));
    page.panel.show("Plan and sources", () => node);
    page.api.get(`staff/runs/${runId}`).then(
      (stored) => fill(node, workingsOf(new Run(stored), page)),
      (error) => fill(node, h("p.problem", { role: "alert" }, sentence(error.message))),
    );
  }
  return button("link", open, "Plan and sources");
}

function workingsOf(run, { api }) {
  const step = h("div.workings");
  const graph = graphView(run.root, () => false, (chosen) => fill(step, stepView(chosen)).scrollIntoView({ block: "nearest" }));
  const hasPlan = run.root.plans.some(({ steps }) => steps.length);
  if (hasPlan) graph.update();
  const cited = run.entries.flatMap((entry) => entry.sources ?? []);
  const read = cited.length ? [] : (run.answer?.evidence ?? []).slice(0, 5);
  return [
    h("p.lead", {}, run.root.started.question),
    h("p.meta", {}, statusBadge(run.answer?.status ?? "running"), `${duration(run.seconds)} · ${cost(run.usage)}`),
    run.fault && h("p.notice.bad", {}, `What went wrong, which the shopper is not shown: ${run.fault}`),
    hasPlan && graph.node,
    step,
    section(
      read.length ? "Read, and not cited" : "Sources",
      cited.map((source) => h("div", {}, citedView(source, api))),
      read.map(sourceView),
      !cited.length && !read.length && h("p.muted", {}, "This reply rests on no source."),
    ),
  ];
}
