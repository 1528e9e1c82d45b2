// The blocks of an answer's Markdown: paragraphs, headings, lists, quotes, rules, fenced code and tables.
// Anything else, HTML included, is text.

import { h } from "./dom.js";
import { inlineNodes } from "./inline.js";

const FENCE_LINE = /^( *)(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING_LINE = /^ {0,3}(#{1,6}) +(.*)/s;
const RULE_LINE = /^ {0,3}(?:-{3,}|\*{3,}|_{3,}) *$/;
const ITEM_LINE = /^( *)(?:[-*+]|(\d{1,9})[.)]) +(?=\S)/;
const QUOTE_LINE = /^ {0,3}>(?: (?![\d\p{Sc}])|$)/u; // "> 5%" is a figure
const DEEPEST_BLOCK = 12;

/**
 * `cite(number)` gives the node for a citation, or nothing where there is no such source. In a text that is
 * `unfinished`, what the last line has opened is shown as if it were closed.
 */
export function markdown(text, cite = () => null, unfinished = false) {
  const lines = text.split(/\r?\n/).map((line) => line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length)));
  return new BlockReader(lines, cite, unfinished, 0).all();
}

export function table({ columns, rows, aligned = [] }, cite) {
  const cell = (tag, attributes) => (text, place) =>
    h(tag, { ...attributes, "data-align": aligned[place] }, inlineNodes(text, cite));
  const head = h("tr", {}, columns.map(cell("th", { scope: "col" })));
  const body = rows.map((row) => h("tr", {}, row.map(cell("td"))));
  return h("div.table", { tabindex: 0 }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

class BlockReader {
  #at = 0;

  constructor(lines, cite, unfinished, depth) {
    Object.assign(this, { lines, cite, unfinished, depth });
  }

  all() {
    const nodes = [];
    while (this.#skipBlank()) nodes.push((this.#special() ?? this.#paragraph).call(this));
    return nodes;
  }

  get #line() {
    return this.lines[this.#at];
  }

  get #isOpenEnded() {
    return this.unfinished && this.#at >= this.lines.length;
  }

  #skipBlank() {
    this.#takeWhile((line) => !line.trim());
    return this.#at < this.lines.length;
  }

  #takeWhile(fits) {
    const start = this.#at;
    while (this.#at < this.lines.length && fits(this.#line)) this.#at += 1;
    return this.lines.slice(start, this.#at);
  }

  /** What reads the block that starts at this line, unless it is a paragraph. */
  #special() {
    const [line, mayNest] = [this.#line, this.depth < DEEPEST_BLOCK];
    if (FENCE_LINE.test(line)) return this.#code;
    if (HEADING_LINE.test(line)) return this.#heading;
    if (RULE_LINE.test(line)) return this.#rule;
    if (mayNest && ITEM_LINE.test(line)) return this.#list;
    if (mayNest && QUOTE_LINE.test(line)) return this.#quote;
    return this.#startsTable() ? this.#table : null;
  }

  #startsTable() {
    if (!this.#line.includes("|")) return false;
    const next = this.lines[this.#at + 1] ?? "";
    const awaitsRule = this.unfinished && this.#at + 2 >= this.lines.length && /^[-|: ]*$/.test(next);
    if (awaitsRule) return this.#line.startsWith("|");
    return next.includes("|") && rowCells(next).every((cell) => /^:?-+:?$/.test(cell));
  }

  #inside(lines) {
    return new BlockReader(lines, this.cite, this.#isOpenEnded, this.depth + 1).all();
  }

  #inline(text) {
    return inlineNodes(text, this.cite, this.#isOpenEnded);
  }

  #paragraph() {
    const lines = [this.lines[this.#at++], ...this.#takeWhile((line) => line.trim() && !this.#special())];
    return h("p", {}, this.#inline(lines.map((line) => line.trim()).join("\n")));
  }

  #heading() {
    const [, marks, words] = HEADING_LINE.exec(this.lines[this.#at++]);
    return h(`h${Math.min(Math.max(marks.length + 1, 3), 6)}`, {}, this.#inline(words)); // the question is h2
  }

  #rule() {
    this.#at += 1;
    return h("hr");
  }

  #code() {
    const [, margin, fence] = FENCE_LINE.exec(this.lines[this.#at++]);
    const closes = (line) => line.startsWith(fence) && !line.replaceAll(fence[0], "");
    const lines = this.#takeWhile((line) => !closes(line.trim()));
    this.#at += 1;
    return h("pre", { tabindex: 0 }, lines.map((line) => outdented(line, margin.length)).join("\n"));
  }

  #quote() {
    const lines = this.#takeWhile((line) => QUOTE_LINE.test(line));
    return h("blockquote", {}, this.#inside(lines.map((line) => line.replace(QUOTE_LINE, ""))));
  }

  /** An item holds all that is indented under it, however far, and keeps the number that it was given. */
  #list() {
    const isNumbered = Boolean(ITEM_LINE.exec(this.#line)[2]);
    const items = [];
    for (let item; this.#skipBlank() && (item = ITEM_LINE.exec(this.#line)); ) {
      const [marker, margin, number] = item;
      if (Boolean(number) !== isNumbered) break;
      const first = this.lines[this.#at++].slice(marker.length);
      const rest = this.#takeWhile((line) => !line.trim() || marginOf(line) > margin.length + 1);
      const depth = Math.min(marker.length, marginOf(rest.find((line) => line.trim()) ?? ""));
      const lines = [first, ...rest.map((line) => outdented(line, depth))];
      items.push(h("li", { value: number }, this.#inside(lines)));
    }
    return h(isNumbered ? "ol" : "ul", {}, items);
  }

  /** A row with too many cells keeps them all. */
  #table() {
    const [columns, rule] = [rowCells(this.#line), rowCells(this.lines[this.#at + 1] ?? "")];
    this.#at += 2;
    const rows = this.#takeWhile((line) => line.includes("|")).map(rowCells);
    const aligned = rule.map((cell) => (!cell.endsWith(":") ? null : cell[0] === ":" ? "center" : "right"));
    return table({ columns, rows, aligned }, this.cite);
  }
}

const marginOf = (line) => line.search(/[^ ]|$/);
const outdented = (line, spaces) => line.slice(Math.min(spaces, marginOf(line)));
const rowCells = (line) =>
  line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));
