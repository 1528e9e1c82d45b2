// The evidence of a query: its result, the rows that it read, and the query itself.

import { h } from "../shared/dom.js";
import { counted } from "./words.js";

export const isQuery = ({ kind, text, passage_id }) =>
  kind === "row" && !passage_id && /^\(*(SELECT|WITH)\s/i.test(text);

export function resultView({ text }) {
  const [, columns = "", ...lines] = text.split("\n");
  const note = /^\(.*\)$/.test(lines.at(-1)) && lines.length > 1 && lines.pop();
  const cells = (line) => (columns.includes(" | ") ? line.split(" | ") : [line]);
  return [grid(cells(columns), lines.map(cells)), note && h("p.muted", {}, note)];
}

export function queryView({ text }) {
  return h("pre", { tabindex: 0 }, text.split("\n")[0]);
}

export function rowsView({ total, columns, rows }) {
  const title = `${counted(total, "row")} that it read${rows.length < total ? `: the first ${rows.length}` : ""}`;
  return [h("h3.eyebrow", {}, title), grid(columns, rows)];
}

/** Cells are data, and are not read as Markdown. */
export function grid(columns, rows) {
  const line = (tag) => (cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(tag, {}, cell)),
    );
  const [head, body] = [h("thead", {}, line("th")(columns)), h("tbody", {}, rows.map(line("td")))];
  return h("div.table", { tabindex: 0 }, h("table", {}, head, body));
}
