// What stands within a line of Markdown: emphasis, code, [1] citations and web addresses.
// A link always shows where it leads, and no image is loaded.

import { h, link } from "./dom.js";

const ADDRESS_PATTERN = /https?:\/\/(?:[^\s<>"`[\]()*]|\([^\s<>"`[\]()]*\))+/u.source;
const INLINE_TOKEN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/u.source,
    /(?<ticks>`+)/u.source,
    `!?\\[(?<words>(?![\\d, ]+\\])[^[\\]\\n]{1,300})\\]\\((?<target>${ADDRESS_PATTERN})\\)`,
    /(?<marks> ?(?:\[\d{1,4}(?:, ?\d{1,4})*\])+[.!?:,;]?)/u.source,
    `(?<address>${ADDRESS_PATTERN})`,
    /(?<newline><br ?\/?>)/u.source,
    /(?<run>\*+|_+|~+)/u.source,
  ].join("|"),
  "gu",
);
const EMPHASIS_TAGS = { "*": ["em"], _: ["em"], "**": ["strong"], "***": ["em", "strong"], "~~": ["s"] };
const MOST_OPEN = 16;

export function inlineNodes(text, cite = () => null, unfinished = false) {
  const [line, tokens] = [new EmphasisStack(), new RegExp(INLINE_TOKEN)];
  let done = 0;
  for (let found; (found = tokens.exec(text)); done = tokens.lastIndex) {
    const { escaped, ticks, words, target, marks, address, newline, run } = found.groups;
    line.add(text.slice(done, found.index));
    if (escaped) line.add(escaped);
    else if (newline) line.add(h("br"));
    else if (target) line.add(inlineNodes(words), " (", link(target, target), ")");
    else if (marks) line.add(citationMarks(marks, cite));
    else if (run) line.mark(run, text[found.index - 1] ?? " ", text[tokens.lastIndex] ?? " ");
    else if (address) {
      let end = address.length;
      while (".,;:!?'’”_~".includes(address[end - 1])) end -= 1;
      line.add(link(address.slice(0, end), address.slice(0, end)));
      tokens.lastIndex = found.index + end;
    } else {
      const closing = new RegExp(`(?<!\`)${ticks}(?!\`)${unfinished ? "|$" : ""}`, "g");
      closing.lastIndex = tokens.lastIndex;
      const end = closing.exec(text);
      line.add(end ? h("code", {}, text.slice(tokens.lastIndex, end.index)) : ticks);
      if (end) tokens.lastIndex = closing.lastIndex;
    }
  }
  line.add(text.slice(done));
  return line.end(unfinished);
}

/** Kept on one line with the word before and the stop after. A number that is no source's stays as it is. */
function citationMarks(text, cite) {
  const pieces = text.split(/\[([^\]]+)\]/).map((piece, place) => {
    if (place % 2 === 0) return piece;
    const nodes = piece.split(",").map((number) => cite(Number(number)));
    return nodes.every(Boolean) ? nodes : `[${piece}]`;
  });
  return h("span.marks", {}, pieces);
}

/** Marks that are never closed stay as text, and so do those of 2*3*4 and snake_case. */
class EmphasisStack {
  #open = [{ run: "", nodes: [] }];

  add(...nodes) {
    this.#open.at(-1).nodes.push(nodes);
  }

  mark(run, before, after) {
    const [endsWord, startsWord] = [before, after].map((each) => /[\p{L}\p{N})(]/u.test(each));
    const inFormula = run.length === 1 ? endsWord && startsWord : /\d/.test(before) && /\d/.test(after);
    if (!EMPHASIS_TAGS[run] || inFormula) return this.add(run);
    if (before.trim() && this.#close(run)) return;
    const opens = after.trim() && (run.length > 1 || !endsWord || before === "(");
    if (opens && this.#open.length < MOST_OPEN) this.#open.push({ run, nodes: [] });
    else this.add(run);
  }

  end(unfinished) {
    while (this.#open.length > 1) this.#pop(unfinished && this.#open.at(-1).run.length > 1);
    return this.#open[0].nodes;
  }

  #close(run) {
    const place = this.#open.findLastIndex((each) => each.run === run);
    const top = this.#open.at(-1);
    if (place > 0) {
      while (this.#open.length > place) this.#pop(this.#open.length === place + 1);
      return true;
    }
    if (run[0] !== "*" || top.run[0] !== "*" || ![run, top.run].includes("***")) return false;
    // Three marks stand for a pair and a single one, which may open or close apart.
    const inner = run === "***" ? top.run : run;
    const outer = "***".slice(inner.length);
    if (run !== "***") this.#open.splice(-1, 1, { run: outer, nodes: [] }, { ...top, run: inner });
    this.#pop(true);
    if (run === "***" && !this.#close(outer)) this.add(outer);
    return true;
  }

  #pop(closed) {
    const { run, nodes } = this.#open.pop();
    this.add(closed ? EMPHASIS_TAGS[run].reduce((inner, tag) => h(tag, {}, inner), nodes) : [run, nodes]);
  }
}
