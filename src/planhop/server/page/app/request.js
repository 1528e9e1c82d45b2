// What a run asks of a person: to approve a plan, an outline or a write, or to reply to a question.

import { facts } from "../shared/blocks.js";
import { button, h, redrawing } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { form, submitButton } from "./forms.js";
import { outlineForm } from "./report.js";
import { asText, spaced, statusDot } from "./words.js";

const FORMS = { outline: outlineForm, plan: planForm, write: writeForm, question: questionForm };
const kindOf = ({ id, kind }) => (kind === "plan" && id === "outline" ? id : kind);

/** `decide(decision)` rejects with the server's message if it is refused, and the run then still waits. */
export function requestView(entry, run, decide) {
  const node = h("div");
  const draw = redrawing(node);
  const { request } = entry;
  const send = (decision) => decide({ request: request.id, ...decision });
  const unsent = kept("sessionStorage", `unsent.${run.id}.${request.id}`);
  return {
    node,
    update() {
      const open = run.waitsFor(request);
      if (entry.decision || run.finished) unsent.set(null);
      node.hidden = !open && !entry.decision;
      draw([open, node.hidden], () =>
        open ? FORMS[kindOf(request)](request, send, unsent) : entry.decision && settled(entry),
      );
    },
  };
}

function planForm({ text }, send, unsent) {
  const oninput = (event) => unsent.set(event.target.value);
  const submit = ({ plan }, pressed) => {
    if (pressed === "reject") return send({ type: "reject" });
    if (!plan.trim()) throw new Error("The plan is empty. Write at least one step, or reject it.");
    return send(plan === text ? { type: "approve" } : { type: "edit", change: plan });
  };
  return form(
    "request",
    submit,
    h("h3", {}, "Run this plan?"),
    h("p.muted", {}, "Edit it if you like: one step a line, and #E1 stands for the result of E1."),
    h(
      "textarea.field.code",
      { name: "plan", "aria-label": "The plan", spellcheck: "false", autocapitalize: "off", oninput },
      unsent.get() ?? text,
    ),
    h(
      "div.actions",
      {},
      submitButton("primary", "approve", icon("check"), "Run the plan"),
      submitButton("plain", "reject", "Reject"),
    ),
  );
}

function writeForm(request, send, unsent) {
  const [oninput, begun] = [(event) => unsent.set(event.target.value), unsent.get() !== null];
  const proposed = JSON.stringify(request.arguments, null, 2);
  const editor = h(
    "textarea.field.code",
    { name: "change", "aria-label": "The arguments, as JSON", spellcheck: "false", hidden: !begun, oninput },
    unsent.get() ?? proposed,
  );
  const edit = button(
    "plain",
    () => {
      [editor.hidden, edit.hidden] = [false, true];
      editor.focus();
    },
    icon("pencil"),
    "Edit",
  );
  edit.hidden = begun;
  const submit = ({ change }, pressed) => {
    if (pressed === "reject") return send({ type: "reject" });
    if (!change.trim()) throw new Error("The arguments are empty. Write them as JSON, or reject this.");
    return send(change === proposed ? { type: "approve" } : { type: "edit", change });
  };
  const worded = !request.text.startsWith(`${request.tool}(`);
  const given = Object.entries(request.arguments).map(([name, value]) => [name, asText(value)]);
  const shown = { ...(!worded && Object.fromEntries(given)), ...request.details };
  return form(
    "request",
    submit,
    h("h3", {}, worded ? request.text : `Allow ${spaced(request.tool)}?`),
    h("p.muted", {}, "This changes something. Nothing is sent until you approve."),
    facts(shown),
    editor,
    h(
      "div.actions",
      {},
      submitButton("primary", "approve", icon("check"), "Approve"),
      edit,
      submitButton("plain", "reject", "Reject"),
    ),
  );
}

function questionForm({ text, choices }, send) {
  const reply = (words) => {
    if (!words.trim()) throw new Error("The reply is empty. Write a few words.");
    return send({ type: "reply", text: words });
  };
  const field = h("input.field", {
    name: "reply",
    "aria-label": "Your reply",
    placeholder: "Your reply",
    required: true,
    autocomplete: "off",
  });
  return [
    h(
      "div.request",
      {},
      h("h3", {}, text),
      choices.length > 0 &&
        form(
          "actions",
          (_, choice) => reply(choice),
          choices.map((choice) => submitButton("plain", choice, choice)),
        ),
      form("actions.inline", (fields) => reply(fields.reply), field, submitButton("primary", "", "Reply")),
    ),
  ];
}

function settled({ request, decision }) {
  const edited =
    request.kind === "write" &&
    decision.arguments &&
    asText(decision.arguments) !== asText(request.arguments);
  const verb = !decision.approved ? "Rejected" : edited ? "Approved as edited" : "Approved";
  const words = {
    outline: [h("strong", {}, verb), " the outline"],
    plan: [h("strong", {}, verb), " the plan"],
    write: [
      h("strong", {}, verb),
      " ",
      edited ? `${request.tool} ${asText(decision.arguments)}` : request.text,
    ],
    question: [request.text, " ", h("strong", {}, decision.approved ? decision.text : "No reply")],
  };
  return h(
    "p.settled",
    {},
    statusDot(decision.approved ? "done" : "declined"),
    h("span", {}, words[kindOf(request)]),
  );
}
