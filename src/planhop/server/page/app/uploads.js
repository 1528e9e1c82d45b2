// Files on their way in. Indexing goes on while the reader is on another screen.

import { button, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";

const POLL_MS = 1000;

/** Fires `change` as a batch moves on, and `indexed` when it has ended. */
export class Uploads extends EventTarget {
  /**
   * Each is `{ count, progress, report, error, taken }`, where `taken` are the files that wait for a choice,
   * as others have their names. Those that have ended stay until the next drop.
   */
  batches = [];
  collection = "default";
  #sending = new Set();

  constructor(api) {
    super();
    this.api = api;
    addEventListener("beforeunload", (event) => this.#sending.size && event.preventDefault());
  }

  /** `files` are pairs of name and file. */
  async add(files, existing = "ask") {
    const [batch, form] = [this.#begin({ count: files.length }), new FormData()];
    for (const [name, file] of files) form.append("files", file, name);
    const onEvent = (event) =>
      this.#note(batch, { [event.type]: event.type === "taken" ? event.places.map((at) => files[at]) : event });
    const onSent = () => this.#sending.delete(batch);
    this.#sending.add(batch);
    await this.api
      .upload(`documents?existing=${existing}&collection=${this.collection}`, form, onEvent, onSent)
      .catch((error) => this.#note(batch, { error: error.message }));
    onSent();
    this.dispatchEvent(new Event("indexed"));
  }

  /** Without `existing`, the files are left out. */
  choose(batch, existing) {
    const { taken } = batch;
    this.#note(batch, { taken: null });
    if (existing) this.add(taken, existing);
  }

  /** Follows what the server is still indexing from before the page was loaded. */
  async recover() {
    const listed = () => this.api.get("uploads").catch(() => null);
    const going = ((await listed()) ?? []).filter(({ report, error }) => !report && !error);
    if (this.batches.length) return;
    const batches = new Map(going.map((each) => [each.id, this.#begin({ ...each, count: each.files.length })]));
    while (batches.size) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      const uploads = await listed();
      for (const [id, batch] of uploads ? batches : []) {
        const lost = { error: "the server no longer knows of this upload; check the list below" };
        this.#note(batch, uploads.find((each) => each.id === id) ?? lost);
        if (!batch.report && !batch.error) continue;
        batches.delete(id);
        this.dispatchEvent(new Event("indexed"));
      }
    }
  }

  #begin(batch) {
    this.batches = [...this.batches.filter((each) => each.taken || (!each.report && !each.error)), batch];
    this.#note(batch, {});
    return batch;
  }

  #note(batch, news) {
    Object.assign(batch, news);
    this.dispatchEvent(new Event("change"));
  }
}

export function filePicker(title, onFiles) {
  const onchange = () => {
    if (input.files.length) onFiles(Array.from(input.files, (file) => [file.name, file]));
    input.value = "";
  };
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange });
  const hint = "Drop files or folders anywhere: PDF, Word, Excel, PowerPoint, HTML, Markdown, CSV or text.";
  return h(
    "div.dropzone",
    {},
    icon("upload"),
    h("strong", {}, title),
    h("p.muted", {}, hint),
    button("plain", () => input.click(), "Choose files"),
    input,
  );
}

export function acceptDrops(allowed, onFiles) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const highlight = (on) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault(); // or the browser would leave the page for the file
    event.dataTransfer.dropEffect = highlight(allowed()) ? "copy" : "none";
  });
  addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    const items = Array.from(event.dataTransfer.items).filter((item) => item.kind === "file");
    const found = await Promise.all(items.map((item) => filesIn(item.webkitGetAsEntry(), item.getAsFile())));
    if (allowed() && found.flat().length) onFiles(found.flat());
  });
}

/** Pairs of name and file. What is hidden in a folder, such as .git or .env, stays on the reader's machine. */
async function filesIn(entry, file) {
  if (!entry) return [[file.name, file]];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const entries = await new Promise((...ends) => reader.readEntries(...ends));
    if (entries.length === 0) return found;
    for (const each of entries) if (!each.name.startsWith(".")) found.push(...(await filesIn(each)));
  }
}
