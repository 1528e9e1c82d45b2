// The plan as a graph. CSS places the steps, across or down as the width allows, and edges are drawn to them.

import { button, fill, h, keyed, redrawing, set, svg } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { layOut } from "./layout.js";
import { duration, resultOf, spaced, statusDot, taskOf, toneOf, useOf } from "./words.js";

const LAYER_WIDTH = 205;
const SOURCES = {
  replan: "Replanned",
  person: "Edited by you",
  learned: "Reused from an earlier run",
  repaired: "Repaired",
  fallback: "A plain search, for want of a plan",
};

/** `isLive()` says whether anything is working on the run, and `onOpen(step)` is called for a clicked step. */
export function graphView(task, isLive, onOpen) {
  const [versions, note, canvas] = [
    h("div.versions", { role: "group", "aria-label": "Versions of the plan" }),
    h("p.plan-note"),
    h("div"),
  ];
  const node = h(
    "section.plan",
    { "aria-label": "Plan" },
    h("header", {}, h("h3.eyebrow", {}, "Plan"), versions),
    note,
    canvas,
  );
  const drawNote = redrawing(note);
  let chosen = null; // an earlier plan; otherwise the latest is followed
  const shown = () => chosen ?? task.plans.at(-1);

  const showVersions = keyed(versions, (plan) => {
    const choose = () => {
      chosen = plan === task.plans.at(-1) ? null : plan;
      update();
    };
    const tab = button("version", choose, `v${task.plans.indexOf(plan) + 1}`);
    return { node: tab, update: () => set(tab, { "aria-pressed": plan === shown() }) };
  });
  const showSteps = keyed(canvas, (steps) => {
    const before = task.plans[task.plans.indexOf(shown()) - 1];
    const statusOf = (step) =>
      ["running", "waiting"].includes(step.status) && !isLive(step) ? "interrupted" : step.status;
    return layersView(steps, (step) =>
      stepView(step, before && !before.steps.includes(step), statusOf, onOpen),
    );
  });

  function update() {
    node.hidden = !shown();
    if (node.hidden) return;
    const { steps, source, reason } = shown();
    const words = task.plans.length > 1 || source !== "replan" ? SOURCES[source] : null;
    showVersions(task.plans.length > 1 ? task.plans : []);
    drawNote(
      [words, reason],
      () =>
        words && [
          icon(source === "person" ? "pencil" : "replan"),
          h("span", {}, h("strong", {}, words), reason && ` · ${reason}`),
        ],
    );
    showSteps([steps]);
  }
  return { node, update };
}

function layersView(steps, viewOf) {
  const layers = layOut(steps);
  const byId = new Map(steps.map((step) => [step.id, step]));
  const views = new Map(
    layers.flat().map((slot) => [slot, slot.lane ? { node: h("div.lane") } : viewOf(byId.get(slot.id))]),
  );
  const edges = svg("svg", { class: "edges", "aria-hidden": true });
  const node = h(
    "div.graph",
    {},
    edges,
    layers.map((layer) =>
      h(
        "div.layer",
        {},
        layer.map((slot) => views.get(slot).node),
      ),
    ),
  );

  function drawEdges() {
    const down = node.clientWidth < layers.length * LAYER_WIDTH;
    node.classList.toggle("down", down);
    const paths = layers.flat().flatMap((slot) =>
      slot.from.map((from) => {
        const d = curve(views.get(from).node, views.get(slot).node, down, slot.lane);
        return svg("path", { d, class: byId.get(from.id).status === "done" ? "carried" : null });
      }),
    );
    fill(edges, paths);
  }
  new ResizeObserver(() => requestAnimationFrame(drawEdges)).observe(node);
  return {
    node,
    update() {
      for (const view of views.values()) view.update?.();
      drawEdges();
    },
  };
}

/** From the far side of `from` to the near side of `to`. It runs on through a lane, and ends in an arrow at a step. */
function curve(from, to, down, lane) {
  const measure = ({ offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height }) =>
    down
      ? { near: y, far: y + height, middle: x + width / 2 }
      : { near: x, far: x + width, middle: y + height / 2 };
  const point = (along, across) => (down ? `${across} ${along}` : `${along} ${across}`);
  const [start, end] = [measure(from), measure(to)];
  const tip = lane ? end.near : end.near - 2;
  const half = (start.far + tip) / 2 - 3;
  const bend = `M${point(start.far, start.middle)}C${point(half, start.middle)} ${point(half, end.middle)} ${point(tip - 6, end.middle)}`;
  if (lane) return `${bend}L${point(end.far, end.middle)}`;
  return `${bend}L${point(tip, end.middle)}m${point(-4, -4)}l${point(4, 4)} ${point(-4, 4)}`;
}

function stepView(step, isNew, statusOf, onOpen) {
  const [face, inside] = [button("face", () => onOpen(step)), h("div.inside")];
  const node = h("div.step", { "data-step": step.id }, face, inside);
  const draw = redrawing(face);
  const showChildren = keyed(inside, (task) => childView(task, statusOf, onOpen));
  return {
    node,
    update() {
      const status = statusOf(step);
      const agent = step.child?.started.agent;
      set(node, { "data-status": status, class: `step ${toneOf(status)}` });
      draw([status, agent], () => [
        h(
          "span.head",
          {},
          statusDot(status),
          h("span.id", {}, step.id),
          h("span.use", {}, agent ? spaced(agent) : useOf(step)),
          isNew && h("span.badge.busy", {}, "new"),
          step.outcome && h("span.took", {}, duration(step.seconds)),
        ),
        h("span.task", {}, withReferences(taskOf(step), step.needs)),
        step.outcome && h("span.result", {}, resultOf(step)),
      ]);
      showChildren(chainOf(step.child));
    },
  };
}

/** The steps of an agent or executor, listed inside the step that it works on. */
function childView(task, statusOf, onOpen) {
  const { agent, handed_by: handedBy, reason } = task.started;
  const list = h("ol");
  const handoff =
    handedBy.length > 0 &&
    h(
      "p.handoff",
      {},
      icon("arrow"),
      h(
        "span",
        {},
        `${spaced(handedBy.at(-1))} handed to `,
        h("strong", {}, spaced(agent)),
        reason && `: ${reason}`,
      ),
    );
  const showSteps = keyed(list, (step) => {
    const row = button("substep", () => onOpen(step));
    const draw = redrawing(row);
    const words = () => (step.use === "lookup" ? taskOf(step) : useOf(step));
    return {
      node: h("li", {}, row),
      update: () => draw(statusOf(step), () => [statusDot(statusOf(step)), h("span", {}, words())]),
    };
  });
  return { node: h("div", {}, handoff, list), update: () => showSteps(task.steps) };
}

const chainOf = (task) => (task ? [...chainOf(task.before), task] : []);

function withReferences(text, needs) {
  return text
    .split(/(#E\d+)/)
    .map((piece) =>
      needs.includes(piece.slice(1)) && piece[0] === "#" ? h("span.reference", {}, piece) : piece,
    );
}
