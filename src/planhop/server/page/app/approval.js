// A write that waits for staff, with a form to edit it.

import { facts } from "../shared/blocks.js";
import { button, fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { asText, sentence, spaced } from "./words.js";

export function approvalView(current, thread) {
  const { api } = thread.page;
  const { run_id: runId, request } = current();
  const saved = kept("sessionStorage", `edit.${runId}.${request.id}`);
  const [agreed, editor, problem] = [h("p.muted"), h("div.editing"), h("p.problem", { role: "alert" })];
  let [edited, busy] = [saved.get(), false];
  const faults = new Set();

  // After the first click of two, the card of another write may stand here.
  const once = (action) => async (event) => {
    if (busy || event?.detail > 1) return;
    busy = true;
    fill(problem);
    await action().catch((error) => fill(problem, sentence(error.message)));
    busy = false;
  };

  async function decide(decision) {
    thread.decided = runId;
    await api.post(`staff/runs/${runId}/decisions`, { request: request.id, ...decision }).catch((error) => {
      thread.decided = null;
      if (error.status !== 409) throw error;
      thread.tell(error.message); // not on this card, which is about to go
    });
    saved.set(null);
    if (thread.decided) thread.page.announce("Decided. What the assistant says next is a new draft.");
    await thread.refresh();
  }

  async function save() {
    if (faults.size) throw new Error(`${[...faults][0]} is not valid; mend it`);
    if (asText(edited) === asText(request.arguments)) return stopEditing();
    await decide({ type: "edit", change: edited });
  }

  async function startEditing() {
    const fields = await api.get(`staff/runs/${runId}/form`, { request: request.id });
    if (fields.length === 0) throw new Error("nothing in this change can be edited; approve or decline it");
    edited ??= structuredClone(request.arguments);
    const groups = Map.groupBy(fields, ({ group }) => group);
    fill(
      editor,
      [...groups].map(([name, own]) => h("fieldset", {}, name && h("legend", {}, name), own.map(fieldView))),
      h("div.actions", {}, button("primary", once(save), isWorded ? "Review the change" : "Approve as edited"), button("plain", stopEditing, "Cancel")),
    );
    actions.hidden = true;
    editor.querySelector("input, select, textarea").focus();
  }

  function stopEditing() {
    saved.set((edited = null));
    faults.clear();
    fill(editor);
    actions.hidden = false;
  }

  function fieldView({ path, label, kind, options }) {
    const holder = path.slice(0, -1).reduce((inner, step) => inner[step], edited);
    const value = holder[path.at(-1)];
    const taking = (read) => ({ target }) => {
      try {
        holder[path.at(-1)] = read(target);
        faults.delete(label);
        saved.set(edited);
      } catch {
        faults.add(label);
      }
    };
    if (kind === "several") {
      const left = [...(value ?? [])];
      const boxes = options.map((option) => {
        const place = left.indexOf(option.value);
        if (place >= 0) left.splice(place, 1);
        return h("input", { type: "checkbox", value: option.value, checked: place >= 0 });
      });
      const onchange = taking(() => boxes.filter((each) => each.checked).map((each) => each.value));
      const ticks = boxes.map((box, place) => h("label.tick", {}, box, options[place].label));
      return h("div.several", { role: "group", "aria-label": label, onchange }, h("span", {}, label), ticks);
    }
    const parsing = taking((target) => JSON.parse(target.value));
    const input = {
      text: () => h("input.field", { value: value ?? "", oninput: taking((target) => target.value) }),
      number: () => h("input.field", { inputmode: "decimal", value, oninput: parsing }),
      flag: () => h("input", { type: "checkbox", checked: value, onchange: taking((target) => target.checked) }),
      json: () => h("textarea.field.code", { oninput: parsing }, JSON.stringify(value, null, 2)),
      one: () =>
        h(
          "select.field",
          { onchange: taking((target) => target.value) },
          !options.some((each) => each.value === value) && h("option", { value }, "As proposed"),
          options.map((each) => h("option", { value: each.value, selected: each.value === value }, each.label)),
        ),
    }[kind]();
    return h("label", {}, h("span", {}, label), input);
  }

  // A tool that words its write is shown again as edited. Any other is sent at once.
  const isWorded = !request.text.startsWith(`${request.tool}(`);
  const given = Object.entries(request.arguments).map(([name, value]) => [spaced(name), asText(value)]);
  const actions = h(
    "div.actions",
    {},
    button("primary", once(() => decide({ type: "approve" })), icon("check"), "Approve"),
    button("plain", once(startEditing), icon("pencil"), "Edit"),
    button("plain", once(() => decide({ type: "reject" })), "Decline"),
  );
  if (edited) once(startEditing)();
  return {
    node: h(
      "div.request",
      {},
      h("h3", {}, isWorded ? request.text : `Allow ${spaced(request.tool)}?`),
      agreed,
      facts({ ...(!isWorded && Object.fromEntries(given)), ...request.details }),
      editor,
      actions,
      problem,
    ),
    update() {
      const words = current().agreed;
      fill(agreed, words ? `The shopper has since written: “${words}”` : "Nothing is changed until you approve.");
    },
  };
}
