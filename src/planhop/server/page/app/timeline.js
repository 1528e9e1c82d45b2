// What a run cost, and when each thing happened.

import { h } from "../shared/dom.js";
import { section } from "./evidence.js";
import { cost, counted, duration, labelOf, passagesOf, spaced, toneOf } from "./words.js";

export function timelineView(run) {
  const { model_calls: calls, input_tokens: read, cached_tokens: cached, output_tokens: written } = run.usage;
  const figure = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, value.toLocaleString("en")));
  return [
    h("p.lead", {}, run.root.started.question),
    h(
      "dl.costs",
      {},
      figure("Working time", duration(run.seconds)),
      figure("Model calls", calls),
      figure(cached ? `Tokens read (${cached.toLocaleString("en")} cached)` : "Tokens read", read),
      figure("Tokens written", written),
    ),
    section(
      "Timeline",
      h(
        "ol.timeline",
        {},
        rowsOf(run).map((row) => rowView(row, run.seconds)),
      ),
    ),
    h(
      "p.muted",
      {},
      `Run ${run.id}, by the ${run.root.started.team ? "team" : `${run.root.started.strategy} strategy`}. Time spent waiting for a person is left out.`,
    ),
  ];
}

/** One row for each event worth a line, on a clock that stands still while the run waits. */
function rowsOf({ events, root }) {
  const [rows, started] = [[], new Map()];
  events.forEach(({ clock, ...event }) => {
    const step = [...event.path, event.step].join(".");
    // Such a run's step and review only repeat its first search.
    if (root.answeredAtOnce && ["step_started", "step_ended", "reviewed"].includes(event.type)) return;
    if (event.type === "step_started") {
      const row = {
        from: clock,
        to: clock,
        title: `Step ${step}`,
        detail: event.arguments.question ?? event.arguments.request,
        tone: "busy",
        depth: event.path.length,
      };
      started.set(step, row);
      rows.push(row);
    } else if (["step_ended", "step_waiting"].includes(event.type) && started.has(step)) {
      Object.assign(started.get(step), {
        to: clock,
        tone: toneOf(event.status ?? "waiting"),
        usage: event.usage,
      });
      started.delete(step);
    } else {
      const [title, detail] = describe(event, root) ?? [];
      if (title)
        rows.push({
          from: Math.max(0, clock - event.seconds),
          to: clock,
          title,
          detail,
          tone: "idle",
          usage: event.usage,
          depth: event.path.length,
        });
    }
  });
  return rows.sort((one, other) => one.from - other.from);
}

function describe(event, root) {
  switch (event.type) {
    case "run_started":
      return event.agent
        ? [`${event.handed_by.length ? "Handed to" : "Given to"} ${spaced(event.agent)}`, event.reason]
        : null;
    case "run_resumed":
      return event.worker ? ["Taken up by worker", event.worker] : null;
    case "understood":
      return event.question === root.started.question
        ? ["Recalled", recalledIn(event)]
        : ["Understood", event.question];
    case "plan_made":
      if (root.answeredAtOnce) return ["No plan needed", "the first search was enough"];
      return ["Planned", event.steps.length ? counted(event.steps.length, "step") : "nothing to fetch"];
    case "surveyed":
      return ["First search", event.outcome.evidence.length ? passagesOf(event.outcome) : "nothing found"];
    case "retrieved":
      return [`Searched for ${spaced(event.agent)}`, event.query];
    case "remembered":
      return ["Remembered", event.facts.join("; ") || "nothing"];
    case "step_ended":
      return [`Step ${[...event.path, event.step].join(".")}`, labelOf(event.status)];
    case "outdated":
      return ["A source changed", `${event.steps.join(", ")} to run again`];
    case "reviewed":
      return [`Reviewed: ${event.verdict}`, event.reason];
    case "decided":
      return [event.approved ? "A person agreed" : "A person said no", event.text];
    case "write_ended":
      return [`Write ${event.result}`];
    case "run_ended":
      return [labelOf(event.answer.status), event.fault];
  }
}

function recalledIn({ history, facts }) {
  const parts = [
    history.length && counted(history.length, "earlier message"),
    facts.length && counted(facts.length, "fact"),
  ];
  return parts.filter(Boolean).join(" and ");
}

function rowView({ from, to, title, detail, tone, usage, depth }, total) {
  const bar = h(`span.bar.${tone}`);
  bar.style.marginLeft = `${(99 * from) / (total || 1)}%`;
  bar.style.width = `${(99 * (to - from)) / (total || 1)}%`;
  const figures = [to > from && duration(to - from), usage?.model_calls && cost(usage)]
    .filter(Boolean)
    .join(" · ");
  const words = h(
    "span.what",
    { "data-nested": depth > 0 },
    h("strong", {}, title),
    typeof detail === "string" && ` ${detail}`,
  );
  return h("li", {}, words, h("span.took", {}, figures), h("span.track", {}, bar));
}
