// An answer's parts: Markdown text, tables, product cards and images.

import { h, imageAddress, link, webAddress } from "./dom.js";
import { icon } from "./icons.js";
import { markdown, table } from "./markdown.js";

/** A part is `{ text, block }`. A block of an unknown type is shown in its plain form. */
export function part({ text, block }, cite, unfinished = false, drawCard = card) {
  switch (block?.type) {
    case "table":
      return table(block, cite);
    case "cards":
      return h("ul.cards", {}, block.cards.map((each) => drawCard(each)));
    case "image":
      return h("figure.image", {}, picture(block.url, block.description));
    default:
      return markdown(text, cite, unfinished);
  }
}

export function card({ title, price, was, rating, detail, image, url }) {
  return h(
    "li.card",
    {},
    picture(image, ""),
    h("strong", {}, webAddress(url) ? link(url, title) : title),
    detail && h("span.detail", {}, detail),
    h("span.figures", {}, priceTag(price, was), stars(rating)),
  );
}

export function priceTag(price, was) {
  const before = was && [" ", h("s", {}, h("span.unseen", {}, "was "), was)];
  return h(`span.price${was ? ".reduced" : ""}`, {}, price, before);
}

export function stars(rating) {
  const label = rating && { role: "img", "aria-label": `rated ${rating.toFixed(1)} of 5` };
  return rating && h("span.rating", label, `★ ${rating.toFixed(1)}`);
}

export function picture(url, description) {
  const missing = h("span.picture", {}, icon("image"), description);
  if (!imageAddress(url)) return missing;
  const onerror = (event) => event.target.replaceWith(missing);
  return h("img.picture", {
    alt: description,
    loading: "lazy",
    referrerpolicy: "no-referrer",
    src: url,
    onerror,
  });
}

/** What a person agrees to when they confirm a write. */
export function facts(pairs) {
  const rows = Object.entries(pairs).map(([name, text]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, text)),
  );
  return rows.length > 0 && h("dl.facts", {}, rows);
}
