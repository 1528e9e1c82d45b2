// A citation in the side panel: the page that it is on, its row among the others, or else its text.

import { button, fill, h, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { section, sourceView } from "./evidence.js";
import { pagesView } from "./pages.js";
import { grid, isQuery, queryView, rowsView } from "./query.js";
import { sentence, shortName } from "./words.js";

const NUMBER = /^[-−(]?[$€£¥]?\s?\(?[\d.,]+\s?[%)]*$/;

/** `citation` has `document` and `quote`, and perhaps `page`, `location`, `title` and `number`. */
export function openCitation(page, citation, heading = `Source ${citation.number ?? ""}`) {
  const { document, quote, title = "" } = citation;
  const source = { document, title, page: citation.page, location: citation.location ?? "", text: quote };
  const query = { ...source, kind: "row" };
  const isOfQuery = !source.page && !/row \d+$/.test(source.location) && quote.includes("\n") && isQuery(query);
  page.panel.show(heading, () => (isOfQuery ? citedQuery(query, page.api) : citedText(source, page.api)));
}

/** For a run's evidence, which has the whole passage, and so can be shown when its document is gone. */
export function citedView(source, api) {
  if (isQuery(source)) return citedQuery(source, api);
  return source.passage_id ? citedText(source, api) : textView(source);
}

const textView = (source) => sourceView({ ...source, span: source.span ?? [0, Infinity] });

/** A tool or one of the user's own databases was never a file, and its name has no suffix. */
const isFile = ({ document }) => /[./]/.test(document);

function citedText(source, api) {
  const { document, page, location, passage_id } = source;
  const [start, end] = source.span ?? [0, Infinity];
  const quote = Array.from(source.text).slice(start, end).join("");
  const citation = { document, page, location, passage_id, quote, start };
  const node = h("div.cited", {}, textView(source));

  function show({ passage, span, before, after, table, has_pages, no_original }) {
    // Spans count code points, so they go back through `sourceView`.
    const figure = sourceView({ ...source, title: passage.title, text: passage.text, span });
    const text = figure.querySelector("blockquote");
    const download = !no_original && downloadView(api, passage.metadata.path, document, passage.id);
    const lacking = (why) => h("p.notice.idle", {}, `This is the stored text. ${sentence(why)}.`);
    const asText = (why) => {
      const around = (words) => (words ? [h("p.around", {}, words)] : []);
      if (table) text.replaceWith(tableView(table));
      text.before(...around(before));
      text.after(...around(after));
      fill(node, why && lacking(why), figure, download);
      node.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    };
    if (!has_pages) return asText(no_original);
    const found = { ...citation, passage_id: passage.id };
    fill(node, figure, pagesView(api, found, download, asText));
    text.querySelector("mark").scrollIntoView({ block: "nearest" });
  }

  api.post("citations", citation).then(show, (error) => {
    if (error.status !== 404) node.prepend(h("p.notice.warn", {}, `${sentence(error.message)}.`));
    else if (passage_id || isFile(source)) node.prepend(outdatedNotice());
  });
  return node;
}

function tableView({ caption, columns, rows, quoted }) {
  const node = grid(
    ["Row", ...columns],
    rows.map(({ number, cells, cited }) => [
      `${number}`,
      ...cells.map((cell, place) => (cited && quoted.includes(place) ? h("mark", {}, cell) : cell)),
    ]),
  );
  const lines = [...node.querySelectorAll("tr")];
  set(lines[rows.findIndex(({ cited }) => cited) + 1], { "aria-current": "true" });
  for (const cell of node.querySelectorAll("td")) set(cell, { "data-short": cell.textContent.length < 25 });
  columns.forEach((_, place) => {
    if (rows.every(({ cells }) => !cells[place] || NUMBER.test(cells[place])))
      for (const line of lines) set(line.children[place + 1], { "data-align": "right" });
  });
  return h("div.result.sheet", {}, caption && h("p.muted", {}, caption), node);
}

function citedQuery(source, api) {
  const node = h("div.cited", {}, sourceView(source), h("section"), section("The query", queryView(source)));
  function show(read) {
    if (read.changed) return node.prepend(outdatedNotice());
    if (read.columns.length) fill(node.children[1], rowsView(read));
    node.append(downloadView(api, source.document, source.document));
  }
  if (isFile(source))
    api
      .post("rows", { document: source.document, text: source.text })
      .then(show, (error) => error.status === 404 && node.prepend(outdatedNotice()));
  return node;
}

function outdatedNotice() {
  return h("p.notice.warn", {}, "The document has since been changed or removed. This is what the run read.");
}

/** A plain link can't send a key. */
function downloadView(api, path, document, passage_id = "") {
  const problem = h("p.problem", { role: "alert" });
  async function download() {
    fill(problem);
    try {
      const href = URL.createObjectURL(await api.blob(`original?${new URLSearchParams({ document, passage_id })}`));
      h("a", { href, download: shortName(path) }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      fill(problem, sentence(error.message));
    }
  }
  const save = button("quiet", download, icon("download"), h("span", {}, "Download"));
  return h("div.download", {}, set(save, { title: `Download ${shortName(path)}` }), problem);
}
