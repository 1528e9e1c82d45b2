// What a run has said, with citations that open their source.

import { part } from "../shared/blocks.js";
import { button, h, redrawing, set } from "../shared/dom.js";
import { citedView } from "./citation.js";
import { placeOf } from "./words.js";

export function replyView(reply, page) {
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
  const content = () => [
    h(
      "div.prose",
      {},
      reply.parts.map((each) => part(each, cite, reply.unfinished && each === reply.parts.at(-1))),
    ),
    sourcesView(reply.sources, page),
  ];
  return { node, update: () => draw([reply.text.length, reply.unfinished], content) };
}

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
