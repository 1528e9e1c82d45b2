// What a run has said, with citations that open their source.

import { part } from "../shared/blocks.js";
import { button, h, redrawing, set } from "../shared/dom.js";
import { chartToggle } from "./charts.js";
import { citedView } from "./citation.js";
import { isQuery } from "./query.js";
import { placeOf } from "./words.js";

export function replyView(reply, page, runId) {
  const node = h("div.reply");
  const draw = redrawing(node);
  const cite = (number) => {
    const source = reply.sources[number - 1];
    return (
      source &&
      set(
        button("citation", () => open(page, source, number), `${number}`),
        { "aria-label": `Source ${number}`, title: placeOf(source) },
      )
    );
  };
  const charted = (label, isIt) =>
    !reply.unfinished &&
    chartToggle(label, async () => (await page.api.get(`runs/${runId}/charts`)).find(isIt));
  const tableChart = ({ block }) =>
    block?.type === "table" &&
    hasFigures(block) &&
    charted("Chart this table", ({ table }) => JSON.stringify(table) === JSON.stringify(block));
  const queryChart = (source, at) =>
    isQuery(source) &&
    hasRowsToChart(source) &&
    charted(`Chart the whole result of source ${at + 1}`, (each) => each.source === at + 1);
  const content = () => [
    h(
      "div.prose",
      {},
      reply.parts.map((each) => [
        part(each, cite, reply.unfinished && each === reply.parts.at(-1)),
        tableChart(each),
      ]),
    ),
    sourcesView(reply.sources, page),
    reply.sources.map(queryChart),
  ];
  return { node, update: () => draw([reply.text.length, reply.unfinished], content) };
}

const hasFigures = ({ rows }) =>
  rows.some((row) =>
    /\d/.test(
      row
        .slice(1)
        .join()
        .replace(/\[\d+\]/g, ""),
    ),
  );
const hasRowsToChart = ({ text }) =>
  text
    .split("\n")
    .slice(2)
    .filter((line) => / \| -?\d|\d \| /.test(line)).length > 1;

export function sourcesView(sources, page) {
  const chip = (source, place) => {
    return h(
      "li",
      {},
      button(
        "chip",
        () => open(page, source, place + 1),
        h("span.citation", {}, `${place + 1}`),
        h("span", {}, placeOf(source)),
      ),
    );
  };
  return sources.length > 0 && h("ul.sources", { "aria-label": "Sources" }, sources.map(chip));
}

function open({ panel, api }, source, number) {
  panel.show(`Source ${number}`, () => citedView(source, api));
}
