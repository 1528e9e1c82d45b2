// What the side panel shows of a source and of a step.

import { facts } from "../shared/blocks.js";
import { h, link, webAddress } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { isQuery, queryView, resultView } from "./query.js";
import { asText, cost, counted, duration, onlyFetched, placeOf, resultOf, spaced, statusBadge, taskOf } from "./words.js";

const KINDS = { row: "Table row", tool: "Tool result", calculation: "Calculation" };

export function sourceView(source) {
  const place = webAddress(source.document) ? link(source.document, placeOf(source)) : placeOf(source);
  const title = source.title || (isQuery(source) ? "Result of a query" : KINDS[source.kind]) || "Passage";
  const caption = h(
    "figcaption",
    { title: source.document },
    icon("file"),
    h("span", {}, h("strong", {}, title), place !== title && place),
  );
  const body = isQuery(source) ? h("div.result", {}, resultView(source)) : h("blockquote", {}, marked(source));
  return h("figure.source", {}, caption, body);
}

/** A span counts code points, where a JavaScript string counts UTF-16 units. */
function marked({ text, span }) {
  if (!span) return text;
  const points = Array.from(text);
  const slice = (start, end) => points.slice(start, end).join("");
  return [slice(0, span[0]), h("mark", {}, slice(...span)), slice(span[1])];
}

export function stepView(step) {
  const { outcome, child } = step;
  const given = Object.entries(step.arguments ?? {}).filter(([, value]) => value !== taskOf(step));
  const searches = step.searches.map(({ query, documents }) => [query, documents.join(", ") || "nothing"]);
  return [
    h("p.lead", {}, taskOf(step)),
    h("p.meta", {}, statusBadge(step.status), outcome && `${duration(step.seconds)} · ${cost(step.usage)}`),
    outcome &&
      section(
        "Result",
        valueView(step),
        outcome.missed.map((why) => h("p.muted", {}, why)),
      ),
    child?.before &&
      section(
        "Handoff",
        h("p", {}, [...child.started.handed_by, child.started.agent].map(spaced).join(" → ")),
        h("p.muted", {}, child.started.reason),
      ),
    given.length > 0 &&
      section("Arguments", facts(Object.fromEntries(given.map(([name, value]) => [name, asText(value)])))),
    searches.length > 0 && section("Searched ahead", facts(Object.fromEntries(searches))),
    outcome && evidenceView(outcome),
    section("In the plan", h("pre", {}, `${step.id} = ${step.text}`)),
  ];
}

function valueView(step) {
  const { value, note, evidence } = step.outcome;
  const isData = step.status === "done" && value !== null && typeof value === "object" && !onlyFetched(step.outcome);
  const areRows = isData && Array.isArray(value) && evidence.length === 1 && isQuery(evidence[0]); // drawn below
  if (isData && !areRows) return h("pre", { tabindex: 0 }, asText(value, 2));
  const words = areRows ? counted(value.length, "row") : resultOf(step);
  return [h("p.value", {}, words), note !== words && note && h("p.muted", {}, note)];
}

export function evidenceView({ evidence, rivals, seen }) {
  return [
    evidence.length > 0 && section("Evidence", evidence.map(sourceView)),
    evidence.some(isQuery) && section("The query", queryView(evidence.find(isQuery))),
    rivals.map((rival) =>
      section("Another source says", h("p.value", {}, asText(rival.value)), rival.evidence.map(sourceView)),
    ),
    seen.length > 0 && h("details", {}, h("summary", {}, `Also read (${seen.length})`), seen.map(sourceView)),
  ];
}

export function section(title, ...children) {
  return h("section", {}, h("h3.eyebrow", {}, title), children);
}
