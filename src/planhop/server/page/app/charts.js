// The charts that the server has found in a table, with the cells that it left out.

import { chart } from "../shared/chart.js";
import { button, fill, h, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { counted, sentence } from "./words.js";

const LISTED_OPEN = 4;

/** A button that shows or hides what `load()` gives. */
export function chartToggle(label, load) {
  const shown = h("div", { hidden: true });
  const toggle = set(button("quiet", flip, icon("chart"), label), { "aria-expanded": false });
  function flip() {
    set(toggle, { "aria-expanded": shown.hidden });
    if ((shown.hidden = !shown.hidden)) return growth.disconnect();
    fill(shown, loadedCharts(load()));
    growth.observe(shown);
  }
  // It has its full height only once it is loaded and drawn.
  const growth = new ResizeObserver(() => {
    shown.scrollIntoView({ block: "nearest" });
    if (!shown.querySelector(".working, .canvas:empty")) growth.disconnect();
  });
  return h("div.charting", {}, toggle, shown);
}

export function loadedCharts(loading) {
  const node = h("div.charts", {}, h("p.working", {}, "Checking the figures"));
  loading.then(
    (found) => fill(node, chartsView(found)),
    (error) => fill(node, h("p.problem", { role: "alert" }, sentence(error.message))),
  );
  return node;
}

function chartsView({ charts = [], left_out: others = [], note } = {}) {
  if (!charts.length) return [h("p", {}, "There is no figure here that can be drawn."), leftOutView(others)];
  const drawn = h("div.stack");
  const choice = h(
    "select.field",
    { "aria-label": "What to draw", onchange: () => draw() },
    charts.map(({ title }) => h("option", {}, title)),
  );
  const kinds = ["Bar", "Line"].map((name) => button("quiet", () => draw(name), name));
  let kind;
  function draw(chosen = kind) {
    const shown = charts[choice.selectedIndex];
    kind = chosen;
    for (const each of kinds) set(each, { "aria-pressed": each.textContent === kind });
    fill(
      drawn,
      chart({ ...(kind === "Bar" ? withoutGaps(shown) : shown), kind: kind.toLowerCase() }),
      h("p.muted", {}, "Each number is read from its source.", note && ` ${sentence(note)}.`),
      leftOutView([...shown.left_out, ...others]),
    );
  }
  draw("Bar");
  const switcher = h("div.kinds", { role: "group", "aria-label": "Kind of chart" }, kinds);
  return [h("header", {}, charts.length > 1 ? choice : h("strong", {}, charts[0].title), switcher), drawn];
}

/** A line has to show where it has no value. Bars need not. */
function withoutGaps({ labels, series, ...rest }) {
  const isDrawn = (_, at) => series.some(({ values }) => values[at] !== null);
  const kept = series.map(({ name, values }) => ({ name, values: values.filter(isDrawn) }));
  return { ...rest, labels: labels.filter(isDrawn), series: kept };
}

function leftOutView(cells) {
  const several = new Set(cells.map(({ column }) => column)).size > 1;
  const item = ({ label, column, text, why }) =>
    h("li", {}, h("strong", {}, label, several && ` · ${column}`), text && ` “${text}”`, `: ${why}`);
  return (
    cells.length > 0 &&
    h(
      "details",
      { open: cells.length <= LISTED_OPEN },
      h("summary", {}, `${counted(cells.length, "cell")} left out`),
      h("ul", {}, cells.map(item)),
    )
  );
}
