// One grid, as it fills: its cells, its columns and its scope.

import { button, fill, h, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { loadedCharts } from "./charts.js";
import { openCitation } from "./citation.js";
import { form, submitButton } from "./forms.js";
import { deleteButton } from "./grids.js";
import { saveButtons } from "./saving.js";
import { scopePicker } from "./scope.js";
import { counted, placeOf, sentence, shortName } from "./words.js";

export async function gridScreen(page, id) {
  const { api, panel, signal } = page;
  const path = `grids/${id}`;
  let grid = await api.get(path);
  let [rows, state, why, following] = [[], "opening", "", new AbortController()];
  const [title, status, notice, scope] = [
    h("h1", { tabindex: -1 }),
    h("div.status"),
    h("div.stack"),
    h("div"),
  ];
  const [head, body, problem] = [h("tr"), h("tbody"), h("p.problem", { role: "alert" })];
  const [drawHead, drawStatus, drawNotice, drawScope] = [head, status, notice, scope].map(redrawing);
  const complain = (error) => fill(problem, sentence(error.message));
  let refusals = 0;

  /** Each stream begins with all the rows. */
  function follow() {
    following.abort();
    const own = (following = new AbortController());
    const onEvent = (news) => {
      ({ grid, state, why } = news);
      rows.length = news.total;
      while (body.children.length > rows.length) body.lastChild.remove();
      for (const [at, row] of Object.entries(news.rows)) {
        const line = body.children[at] ?? body.appendChild(h("tr"));
        rows[at] = row;
        rowView(line, row, page);
      }
      if (["done", "failed"].includes(state)) own.abort();
      if (state === "done") page.announce("The grid is filled.");
      update();
    };
    const onLost = () => void update((state = "lost"));
    api
      .follow(`${path}/events`, {
        after: -1,
        signal: AbortSignal.any([signal, own.signal]),
        onEvent,
        onAttached() {},
        onLost,
      })
      .catch((error) => update(([state, why] = ["failed", error.message])));
  }

  async function change(parts) {
    const { questions, within } = grid;
    grid = await api.post(path, { questions, within, ...parts });
    fill(problem);
    follow();
  }

  const retry = () => (fill(problem), api.post(`${path}/fill`).then(follow, complain));
  const rescope = (within) =>
    change({ within }).catch((error) => (complain(error), (refusals += 1), update()));

  function editColumn(question) {
    const box = h(
      "textarea.field",
      { name: "text", "aria-label": "The column's question", maxlength: 1000, required: true },
      question,
    );
    async function submit({ text }, pressed) {
      const edited = pressed === "remove" ? [] : [text];
      await change({ questions: grid.questions.flatMap((each) => (each === question ? edited : [each])) });
      panel.close();
    }
    const remove = set(submitButton("plain.danger", "remove", "Remove the column"), {
      disabled: grid.questions.length < 2,
      formnovalidate: true,
    });
    const words = h("p.muted", {}, "A changed question is put to every document again.");
    panel.show("Edit the column", () =>
      form(
        "stack",
        submit,
        box,
        words,
        h("div.actions", {}, submitButton("primary", "save", "Save"), remove),
      ),
    );
    box.focus();
  }

  function columnView(question, column) {
    const drawChart = () =>
      panel.show(
        "Chart",
        () => loadedCharts(api.get(`${path}/charts`, { column })),
        () => state,
      );
    const tool = (picture, label, onclick) =>
      set(button("quiet.square", onclick, icon(picture)), {
        "aria-label": `${label}: ${question}`,
        title: label,
      });
    return h(
      "th",
      { scope: "col" },
      h(
        "div",
        {},
        h("span", {}, question),
        tool("chart", "Chart", drawChart),
        tool("pencil", "Edit", () => editColumn(question)),
      ),
    );
  }

  function update() {
    const cells = rows.flatMap((row) => row.cells);
    const [pending, failed] = ["pending", "failed"].map(
      (wanted) => cells.filter((cell) => cell.status === wanted).length,
    );
    fill(title, grid.questions[0]);
    set(node, { "data-state": state });
    drawScope([grid.within, refusals], () => scopePicker(api, grid.within, rescope).node);
    drawHead(grid.questions, () => [h("th", { scope: "col" }, "Document"), grid.questions.map(columnView)]);
    drawStatus([state, pending, cells.length], () => {
      const filled = `${(cells.length - pending).toLocaleString("en")} of ${counted(cells.length, "cell")}`;
      const doing = {
        opening: "Opening",
        lost: "The connection was lost. Attaching again",
        waiting: "Waiting",
        filling: `Filling: ${filled}`,
      }[state];
      return doing
        ? h("p.working", {}, doing)
        : h("p.meta", {}, `${counted(rows.length, "document")} · ${filled} filled`);
    });
    drawNotice([state, why, failed], () => {
      if (state === "waiting") return h("p.notice.busy", {}, `This grid is waiting its turn: ${why}.`);
      const words =
        state === "failed"
          ? `The grid has stopped: ${why}.`
          : state === "done" && failed > 0 && `${counted(failed, "cell")} failed.`;
      return (
        words &&
        h(
          `div.notice.${state === "failed" ? "bad" : "warn"}`,
          { role: "alert" },
          h("span", {}, words),
          button("plain", retry, "Try again"),
        )
      );
    });
    panel.update();
  }

  const added = h("input.field", {
    name: "text",
    placeholder: "Ask another question",
    "aria-label": "Another question",
    maxlength: 1000,
    required: true,
    autocomplete: "off",
  });
  async function add({ text }) {
    if (grid.questions.includes(text.trim())) throw new Error("The grid already has that column.");
    await change({ questions: [...grid.questions, text] });
    if (added.value === text) added.value = "";
  }
  const node = h(
    "div.screen.grid",
    {},
    h(
      "header",
      {},
      h("div.heading", {}, h("a.eyebrow", { href: "#/grids" }, "Grids"), title),
      h(
        "div.actions",
        {},
        saveButtons("plain", api, path, { csv: "CSV", xlsx: "Excel" }, () => grid.questions[0], problem),
        deleteButton(api, grid, problem, () => (location.hash = "#/grids")),
      ),
    ),
    h("div.about", {}, scope, status),
    notice,
    problem,
    h(
      "div.table",
      { tabindex: 0, role: "region", "aria-label": "The grid" },
      h("table", {}, h("thead", {}, head), body),
    ),
    form("actions.inline", add, added, submitButton("plain", "", icon("plus"), "Add")),
  );
  update();
  follow();
  return { title: grid.questions[0], node };
}

const drawn = new WeakMap();

/** Only the cells that differ are drawn again, so that the focus stays where it is. */
function rowView(line, { document, cells }, page) {
  [document, ...cells].forEach((cell, at) => {
    const node = line.children[at] ?? line.appendChild(at ? h("td") : h("th", { scope: "row" }));
    if (!drawn.has(node)) drawn.set(node, redrawing(node));
    drawn.get(node)(cell, () =>
      at ? cellView(cell, page) : h("span", { title: document }, shortName(document)),
    );
  });
  while (line.children.length > cells.length + 1) line.lastChild.remove();
}

function cellView({ status, value, citations, note }, page) {
  if (status === "pending") return h("span.pending", { role: "img", "aria-label": "Not worked out yet" });
  if (status === "not_found") return h("span.absent", {}, "not stated");
  const opener = (kind, citation, ...children) =>
    set(
      button(kind, () => openCitation(page, citation, "Source"), children),
      { title: placeOf(citation) },
    );
  const [first, ...others] = citations;
  return [
    first
      ? opener(
          "found",
          first,
          value,
          " ",
          h("span.citation", { "aria-hidden": true }, first.page ? `p. ${first.page}` : "1"),
        )
      : value,
    others.map((each) =>
      set(opener("citation", each, each.page ? `p. ${each.page}` : `${each.number}`), {
        "aria-label": `Source ${each.number}`,
      }),
    ),
    note && h(`small.${status === "failed" ? "bad" : "warn"}`, {}, sentence(note)),
  ];
}
