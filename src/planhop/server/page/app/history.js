// Past runs, newest first.

import { fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { emptyState, heading } from "./forms.js";
import { moment, statusBadge } from "./words.js";

const MOST = 1000;

export async function historyScreen({ api, me }) {
  const runs = await api.get("runs", { limit: MOST });
  const list = h("div");
  const show = (wanted) => {
    const fitting = runs.filter((run) => run.question.toLowerCase().includes(wanted.trim().toLowerCase()));
    fill(
      list,
      fitting.length
        ? h("ul.rows", {}, fitting.map(rowView))
        : h("p.muted", { role: "status" }, "No question has those words."),
    );
  };
  show("");
  const filter = h("input.field", {
    type: "search",
    placeholder: "Filter by question",
    "aria-label": "Filter by question",
    oninput: () => show(filter.value),
  });
  const content = runs.length
    ? [filter, list]
    : emptyState(
        icon("clock"),
        "Nothing has run yet",
        h("a", { href: "#/" }, "Ask a question"),
        ", and it will be kept here.",
      );
  const words = `Open one for its plan, evidence, timeline and cost.${runs.length === MOST ? " These are the latest thousand." : ""}`;
  const theirs = me.role !== "user" && me.shoppers && [" These are yours; shoppers' are under ", h("a", { href: "#/conversations" }, "Conversations"), "."];
  return { title: "Runs", node: h("div.screen", {}, heading("Runs", [words, theirs]), content) };
}

function rowView({ run_id: id, question, status, started_at: started }) {
  return h(
    "li",
    {},
    h("a.name", { href: `#/runs/${id}` }, question, h("small", {}, moment(started))),
    statusBadge(status),
  );
}
