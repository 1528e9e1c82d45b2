// A bar or line chart in SVG, drawn for the width that it has. Its colours are in chart.css.

import { fill, h, svg } from "./dom.js";

const COLOURS = 6;
const [LETTER, BAR, LINE_HEIGHT] = [6.8, 18, 260];

/**
 * Each of `series` is `{ name, values, texts }`, with a number or null for each of `labels`. `texts` is optional,
 * and is how the values read. All share one axis, in `unit`. `kind` is "bar" or "line".
 */
export function chart({ title, labels, series, unit = "", kind = "bar" }) {
  // "$1.905B" drops only zeros.
  const areMillions = series.every(({ values }) => values.every((value) => value % 1e5 === 0));
  const style = areMillions ? { notation: "compact", maximumSignificantDigits: 15 } : { maximumFractionDigits: 4 };
  const exact = new Intl.NumberFormat("en", style);
  const worded = series.map(({ name, values, texts }) => ({
    name,
    values,
    texts: values.map((value, at) =>
      value === null ? "" : (texts?.[at] ?? withUnit(exact.format(value), unit)),
    ),
  }));
  const canvas = h("div.canvas");
  let drawnFor = 0;
  function draw() {
    if (!canvas.clientWidth || drawnFor === (drawnFor = canvas.clientWidth)) return;
    const [height, marks] = (kind === "line" ? lines : bars)(labels, worded, unit, drawnFor);
    const label = `${kind === "line" ? "Line" : "Bar"} chart: ${title}`;
    fill(canvas, svg("svg", { width: drawnFor, height, role: "img", "aria-label": label }, marks));
  }
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(canvas);
  const key = ({ name }, place) => h(`li.series-${place % COLOURS}`, {}, name);
  const legend = series.length > 1 && h("ul.legend", { "aria-hidden": true }, series.map(key));
  return h("figure.chart", {}, legend, canvas, h("div.unseen", {}, spokenTable(title, labels, worded)));
}

/** Across, so that long labels can be read. Where it is narrow, a label stands above its bars. */
function bars(labels, series, unit, width) {
  const longest = (texts) => texts.reduce((most, text) => Math.max(most, text.length), 0) * LETTER;
  const isStacked = width < 480 && longest(labels) > width / 4;
  const left = isStacked ? 12 : Math.min(longest(labels), width / 3) + 12;
  const room = Math.min(longest(series.flatMap(({ texts }) => texts)), width / 3);
  const { ticks, place: x } = scale(series, left, width - room - 12, width < 480 ? 3 : 5);
  const above = isStacked ? BAR : 0;
  const band = above + series.length * (BAR + 2) + 10;
  const bottom = labels.length * band;
  const rows = labels.map((label, at) => {
    const top = at * band + 5;
    const where = isStacked
      ? { x: left, y: top + 8 }
      : { x: left - 10, y: top + (band - 12) / 2, "text-anchor": "end" };
    const own = series.map(({ name, values, texts }, place) => {
      const [value, y] = [values[at], top + above + place * (BAR + 2)];
      const words = { x: x(Math.max(0, value)) + 6, y: y + BAR / 2 };
      if (value === null) return svg("text", words, "–");
      const shape = {
        x: x(Math.min(0, value)),
        y,
        width: Math.max(1, Math.abs(x(value) - x(0))),
        height: BAR,
        rx: 3,
      };
      const tip = svg("title", {}, `${label} · ${name}: ${texts[at]}`);
      return [
        svg("rect", { ...shape, class: `series-${place % COLOURS}` }, tip),
        cut(texts[at], room, words),
      ];
    });
    return [cut(label, isStacked ? width - left : left - 12, { ...where, class: "label" }), own];
  });
  const rules = ticks.map((tick) => [
    svg("line", { x1: x(tick), x2: x(tick), y1: 0, y2: bottom, class: tick ? "rule" : "zero" }),
    svg("text", { x: x(tick), y: bottom + 12, "text-anchor": "middle" }, tickText(tick, unit)),
  ]);
  return [bottom + 24, [rules, rows]];
}

/** A missing value breaks its line, which would otherwise show a number that nobody gave. */
function lines(labels, series, unit, width) {
  const bottom = LINE_HEIGHT - 28;
  const { ticks, place: y } = scale(series, bottom, 10, 4);
  const left = Math.max(...ticks.map((tick) => tickText(tick, unit).length)) * LETTER + 10;
  const band = (width - left) / labels.length;
  const x = (at) => left + band * (at + 0.5);
  const wanted = Math.min(12, Math.max(...labels.map((label) => label.length))) * LETTER + 8;
  const every = Math.ceil(wanted / band);
  const rules = ticks.map((tick) => [
    svg("line", { x1: left, x2: width, y1: y(tick), y2: y(tick), class: tick ? "rule" : "zero" }),
    svg("text", { x: left - 8, y: y(tick), "text-anchor": "end" }, tickText(tick, unit)),
  ]);
  const names = labels.map(
    (label, at) =>
      at % every === Math.floor((every - 1) / 2) &&
      cut(label, band * every - 6, { x: x(at), y: bottom + 16, "text-anchor": "middle", class: "label" }),
  );
  const drawn = series.map(({ name, values, texts }, place) => {
    const step = (value, at) =>
      value === null ? "" : `${values[at - 1] == null ? "M" : "L"}${x(at)} ${y(value)}`;
    const dot = (value, at) =>
      value !== null &&
      svg(
        "circle",
        { cx: x(at), cy: y(value), r: band < 14 ? 2 : 4 },
        svg("title", {}, `${labels[at]} · ${name}: ${texts[at]}`),
      );
    return svg(
      "g",
      { class: `series-${place % COLOURS}` },
      svg("path", { d: values.map(step).join("") }),
      values.map(dot),
    );
  });
  return [LINE_HEIGHT, [rules, names, drawn]];
}

/** Round ticks that take in zero and every value, and where a value lies between `from` and `to`. */
function scale(series, from, to, about) {
  const values = series.flatMap((each) => each.values);
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((one, other) => pick(one, other), 0));
  const rough = Math.max((high - low || 1) / about, values.every((value) => value % 1 === 0) ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((each) => each * power >= rough) * power;
  const first = Math.floor(low / step);
  const count = Math.max(1, Math.ceil(high / step) - first);
  return {
    ticks: Array.from({ length: count + 1 }, (_, at) => (first + at) * step),
    place: (value) => from + ((value / step - first) / count) * (to - from),
  };
}

const tickText = (tick, unit) =>
  withUnit(
    tick.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }),
    unit.length > 4 ? "" : unit,
  );

function withUnit(number, unit) {
  if (/\p{Sc}$/u.test(unit)) return number.replace(/^-?/, (sign) => sign + unit);
  return unit === "%" ? `${number}%` : `${number} ${unit}`.trim();
}

function cut(text, room, attributes) {
  const [letters, most] = [Array.from(text), Math.max(2, Math.round(room / LETTER))];
  if (letters.length <= most) return svg("text", attributes, text);
  return svg("text", attributes, `${letters.slice(0, most - 1).join("")}…`, svg("title", {}, text));
}

function spokenTable(title, labels, series) {
  const head = h(
    "tr",
    {},
    h("td"),
    series.map(({ name }) => h("th", { scope: "col" }, name)),
  );
  const row = (label, at) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, label),
      series.map(({ texts }) => h("td", {}, texts[at])),
    );
  return h("table", {}, h("caption", {}, title), head, labels.map(row));
}
