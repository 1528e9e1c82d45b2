// The documents that answers come from: add them, watch them index, and remove them.

import { button, fill, h, keyed, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { embeddingProgress } from "./embedding.js";
import { emptyState, heading } from "./forms.js";
import { filePicker } from "./uploads.js";
import { counted, sentence, shortName, statusDot } from "./words.js";

const PAGE = 200;
const NAMES_SHOWN = 5;
const CHANGES = ["added", "updated", "moved", "removed", "unchanged", "skipped"];

export async function documentsScreen({ api, me, uploads, signal, announce }) {
  const admin = me.role === "admin";
  const [batches, listing, problem] = [
    h("div.stack"),
    h("section.stack", { "aria-label": "Documents" }),
    h("p.problem", { role: "alert" }),
  ];
  const forShoppers = "What you add here becomes a help page for shoppers, in place of one with the same file name.";
  const title = heading("Documents", me.shop && admin ? forShoppers : "Answers come from these, and cite them.");
  const complain = (error) => fill(problem, sentence(error.message));
  const showBatches = keyed(batches, (batch) => batchView(batch, uploads));

  async function remove({ name, collection }) {
    await api.delete("documents", { document: name, collection });
    await load();
    announce(`Removed ${shortName(name)}`);
    title.firstChild.focus({ preventScroll: true });
  }

  async function load(before = []) {
    const { total, files } = await api.get("files", { offset: before.length, limit: PAGE });
    const all = [...before, ...files];
    fill(problem);
    fill(
      listing,
      total > 0 && h("h2.eyebrow", {}, counted(total, "document")),
      h(
        "ul.rows",
        {},
        all.map((each) => rowView(each, admin && (() => remove(each).catch(complain)))),
      ),
      all.length < total && button("plain", () => load(all).catch(complain), "Show more"),
      !total && !admin && emptyState(icon("file"), "There are no documents yet", "An admin can add them."),
    );
  }

  uploads.addEventListener("change", () => showBatches(uploads.batches), { signal });
  uploads.addEventListener("indexed", () => load().catch(complain), { signal });
  showBatches(uploads.batches);
  await load();
  const picker = admin && filePicker("Add documents", (files) => uploads.add(files));
  const embedding = admin && embeddingProgress(api, uploads, signal);
  return { title: "Documents", node: h("div.screen", {}, title, picker, batches, embedding, problem, listing) };
}

function rowView({ name, title, collection, documents, passages }, remove) {
  const about = [
    title && title !== shortName(name) && shortName(name),
    collection !== "default" && collection,
    documents > 1 && counted(documents, "record"),
    counted(passages, "passage").replace(" ", "\u00a0"),
  ];
  const actions = h("div.actions");
  const offer = set(
    button(
      "quiet.square",
      () => fill(actions, button("plain.danger", remove, "Remove"), keep).firstChild.focus(),
      icon("trash"),
    ),
    { "aria-label": `Remove ${shortName(name)}` },
  );
  const keep = button("quiet", () => fill(actions, offer).firstChild.focus(), "Keep");
  const words = h(
    "span.name",
    { title: name },
    title || shortName(name),
    h("small", {}, about.filter(Boolean).join(" · ")),
  );
  return h("li", {}, icon("file"), words, remove && fill(actions, offer));
}

function batchView(batch, uploads) {
  const [words, bar] = [h("div.stack", { role: "status" }), h("progress", { "aria-label": "Indexing" })];
  const question = h("div.stack");
  const [draw, drawQuestion] = [redrawing(words), redrawing(question)];
  const node = h("div.box.stack", {}, words, bar, question);
  return {
    node,
    update() {
      const { count, progress, report, error, taken } = batch;
      const didNothing = Boolean(report) && CHANGES.every((change) => report[change].length === 0);
      node.hidden = didNothing && !taken;
      set(bar, { hidden: Boolean(report || error), max: progress?.total, value: progress?.done || null });
      drawQuestion(Boolean(taken), () => taken && takenView(taken, (choice) => uploads.choose(batch, choice)));
      draw([progress?.stage, progress?.name, report, error], () => {
        if (error) return h("p.problem", {}, sentence(error));
        return report
          ? !didNothing && reportView(report)
          : h("p.working", {}, progress ? activityIn(progress) : `Uploading ${counted(count, "file")}`);
      });
    },
  };
}

function takenView(files, choose) {
  const names = files.map(([name]) => name);
  const others = files.length === 1 ? "is another file" : "are other files";
  return [
    h("p", { role: "alert" }, `There ${others} named `, h("strong", {}, someOf(names)), "."),
    h(
      "div.actions",
      {},
      button("primary", () => choose("keep_both"), "Keep both"),
      button("plain", () => choose("replace"), "Replace"),
      button("quiet", () => choose(null), "Leave out"),
    ),
  ];
}

function someOf(names) {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return names.slice(0, NAMES_SHOWN).join(", ") + more;
}

function activityIn({ stage, total, name }) {
  return stage === "files"
    ? `Reading ${shortName(name) || counted(total, "file")}`
    : `Indexing ${counted(total, "passage")}`;
}

function reportView(report) {
  const counts = CHANGES.filter((change) => report[change].length).map(
    (change) => `${report[change].length} ${change}`,
  );
  const skipped = report.skipped.map(({ name, reason }) =>
    h("li", {}, h("strong", {}, shortName(name)), ` was skipped: ${reason}`),
  );
  const notes = [...skipped, ...report.warnings.map((warning) => h("li", {}, warning))];
  const ask = report.added.length + report.updated.length > 0 && h("a", { href: "#/" }, "Ask a question");
  return [
    h(
      "p.actions",
      {},
      statusDot(skipped.length ? "partial" : "done"),
      h("strong", {}, counts.join(", ")),
      ask,
    ),
    report.updated.length > 0 && h("p.muted", {}, `Replaced: ${someOf(report.updated.map(shortName))}`),
    notes.length > 0 && h("ul.notice.warn", {}, notes),
  ];
}
