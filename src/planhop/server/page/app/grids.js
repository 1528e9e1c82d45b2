// The user's grids, and the form that makes one.

import { button, fill, h, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { form, heading, submitButton } from "./forms.js";
import { scopeChips, scopePicker } from "./scope.js";
import { counted, sentence } from "./words.js";

export async function gridsScreen({ api, signal }) {
  const grids = await api.get("grids", { limit: 1000 });
  const unsent = kept("sessionStorage", "grid");
  const draft = unsent.get() ?? { text: "", within: {} };
  const keep = () => unsent.set({ text: box.value, within: scope.within });
  const scope = scopePicker(api, draft.within, keep);
  const box = h(
    "textarea.field",
    {
      "aria-label": "Questions, one a line",
      placeholder: "Who is the supplier?\nWhat is the price?\nWhen does it end?",
      maxlength: 31000,
      oninput: keep,
    },
    draft.text,
  );
  async function make() {
    const questions = box.value.split("\n").filter((line) => line.trim());
    if (!questions.length) throw new Error("Write at least one question.");
    const { id } = await api.post("grids", { questions, within: scope.within });
    unsent.set(null);
    if (!signal.aborted) location.hash = `#/grids/${id}`;
  }
  const making = form(
    "box.stack.making",
    make,
    h("h3", {}, "A new grid"),
    h("p.muted", {}, "Write one question a line. Each becomes a column, and each document a row."),
    box,
    h("div.actions", {}, scope.node, submitButton("primary", "", "Make the grid")),
  );
  const problem = h("p.problem", { role: "alert" });
  const rowView = (grid) => {
    const about = h(
      "small",
      {},
      [counted(grid.questions.length, "column"), ...grid.questions.slice(1)].join(" · "),
    );
    const row = h(
      "li",
      {},
      icon("grid"),
      h("a.name", { href: `#/grids/${grid.id}` }, grid.questions[0], about, scopeChips(grid.within)),
      deleteButton(api, grid, problem, () => (row.remove(), box.focus())),
    );
    return row;
  };
  const words = "Put the same questions to many documents, with a source for each answer.";
  return {
    title: "Grids",
    node: h(
      "div.screen",
      {},
      heading("Grids", words),
      making,
      problem,
      h("ul.rows.grids", {}, grids.map(rowView)),
    ),
  };
}

export function deleteButton(api, { id, questions }, problem, onDeleted) {
  function remove() {
    if (!confirm("Delete this grid and its cells for good?")) return;
    fill(problem);
    api
      .delete(`grids/${id}`)
      .then(onDeleted, (error) =>
        error.status === 404 ? onDeleted() : fill(problem, sentence(error.message)),
      );
  }
  return set(button("quiet.square", remove, icon("trash")), {
    "aria-label": `Delete the grid: ${questions[0]}`,
    title: "Delete the grid",
  });
}
