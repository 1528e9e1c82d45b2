// A report's outline: to edit before it runs, and then with each section's progress.

import { button, fill, h, keyed, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { form, submitButton } from "./forms.js";
import { counted, labelOf, resultOf, statusDot, taskOf } from "./words.js";

const MOST_SECTIONS = 12;

export const isReport = (task) => task?.started.strategy === "report";

export function outlineForm({ text }, send, unsent) {
  const proposed = text.split("\n").map((line) => {
    const [, heading, question = ""] = /^- (.*?)(?:: (.*))?$/s.exec(line);
    return { heading, question };
  });
  const sections = unsent.get() ?? structuredClone(proposed);
  const list = h("ol.outline");
  const add = button(
    "quiet",
    () => change(() => sections.push({ heading: "", question: "" }) - 1),
    icon("plus"),
    "Add a section",
  );

  /** `edit` gives the place of the section that is to have the focus. */
  function change(edit, control = "input") {
    const row = edit();
    unsent.set(sections);
    draw();
    const own = list.children[Math.min(row, sections.length - 1)];
    (own?.querySelector(`${control}:enabled`) ?? own?.querySelector("input") ?? add).focus();
  }

  function rowView(section, at) {
    const typed = (part) => (event) => ((section[part] = event.target.value), unsent.set(sections));
    const tool = (name, label, edit, disabled = false) =>
      set(
        button(`quiet.square.${name}`, () => change(edit, `.${name}`), icon(name)),
        { "aria-label": label, title: label, disabled },
      );
    const moveTo = (place) => () => (sections.splice(place, 0, ...sections.splice(at, 1)), place);
    const name = `section ${at + 1}`;
    return h(
      "li",
      {},
      h("input.field", {
        value: section.heading,
        placeholder: "Heading",
        maxlength: 190,
        "aria-label": `Heading of ${name}`,
        oninput: typed("heading"),
        onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
      }),
      h(
        "textarea.field",
        {
          rows: 1,
          placeholder: "What to find out",
          maxlength: 800,
          "aria-label": `Question of ${name}`,
          oninput: typed("question"),
        },
        section.question,
      ),
      h(
        "div.tools",
        {},
        tool("up", `Move ${name} up`, moveTo(at - 1), at === 0),
        tool("down", `Move ${name} down`, moveTo(at + 1), at === sections.length - 1),
        tool("trash", `Remove ${name}`, () => (sections.splice(at, 1), at)),
      ),
    );
  }

  function draw() {
    fill(list, sections.map(rowView));
    add.disabled = sections.length >= MOST_SECTIONS;
  }

  function submit(_, pressed) {
    if (pressed === "reject") return send({ type: "reject" });
    if (JSON.stringify(sections) === JSON.stringify(proposed)) return send({ type: "approve" });
    const lines = sections.map(lineOf).filter(Boolean);
    if (!lines.length) throw new Error("The outline is empty. Add a section, or reject it.");
    return send({ type: "edit", change: lines.join("\n") });
  }
  draw();
  return form(
    "request",
    submit,
    h("h3", {}, "Write the report from this outline?"),
    h("p.muted", {}, "Each section is researched on its own, so let its question stand alone."),
    list,
    h(
      "div.actions",
      {},
      submitButton("primary", "approve", icon("check"), "Write the report"),
      submitButton("plain", "reject", "Reject"),
      add,
    ),
  );
}

/** In the text form, the first colon ends the heading. */
function lineOf({ heading, question }) {
  const [name, asked] = [heading.trim() || question.slice(0, 190), question].map((part) =>
    part.replace(/\s+/g, " ").trim(),
  );
  return name && `- ${name.replace(/:$/, "").replace(/:\**\s|：/g, " – ")}: ${asked}`;
}

/** Takes what `graphView` takes. */
export function sectionsView(task, isLive, onOpen) {
  const [tally, list] = [h("h3.eyebrow"), h("ol")];
  const node = h("section.sections", { "aria-label": "Sections" }, tally, list);
  const show = keyed(list, (step) => {
    const row = button("section", () => onOpen(step));
    const draw = redrawing(row);
    function update() {
      const status = step.status === "running" && !isLive(step) ? "interrupted" : step.status;
      const words = status === "interrupted" ? labelOf(status) : progressOf(step);
      draw([status, words], () => [
        statusDot(status),
        h("strong", {}, headingOf(step)),
        h("span", { title: words }, words),
      ]);
    }
    return { node: h("li", {}, row), update };
  });
  return {
    node,
    update() {
      const done = task.steps.filter((step) => step.outcome).length;
      node.hidden = task.steps.every((step) => step.status === "pending"); // the outline is shown until then
      fill(tally, `${done} of ${counted(task.steps.length, "section")} researched`);
      show(task.steps);
    },
  };
}

const headingOf = ({ arguments: given, text }) =>
  given?.heading ?? /"((?:[^"\\]|\\.)*)"/.exec(text)[1].replace(/\\(["#\\])/g, "$1");

function progressOf(step) {
  if (step.status === "done") return `Read ${counted(step.outcome.value?.length ?? 0, "source")}`;
  if (step.status !== "running") return resultOf(step) || labelOf(step.status);
  return taskOf(step.child?.steps.findLast(({ status }) => status === "running") ?? step);
}
