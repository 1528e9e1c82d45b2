// How far the server has come with the passages that are so far found by their words only.

import { fill, h, set } from "../shared/dom.js";
import { counted, sentence } from "./words.js";

const POLL_MS = 2000;

export function embeddingProgress(api, uploads, signal) {
  const [left, problem] = [h("p.working"), h("p.problem")];
  const bar = h("progress", { "aria-label": "Indexing by meaning" });
  const note = h("p.muted", {}, "You can ask now. Until this is done, these passages are found by their words.");
  const node = h("div.box.stack", { hidden: true }, left, bar, note, problem);
  let [most, timer] = [0, 0];

  async function look() {
    const status = await api.get("embedding").catch(() => null);
    clearTimeout(timer);
    if (signal.aborted) return;
    if (status) show(status);
    if (most) timer = setTimeout(look, POLL_MS);
  }

  function show({ waiting, error }) {
    most = waiting && Math.max(most, waiting);
    node.hidden = !waiting;
    problem.hidden = !error;
    fill(left, `Indexing by meaning: ${counted(waiting, "passage")} to go`);
    fill(problem, error && `${sentence(error)} The server will try again.`);
    set(bar, { max: most || 1, value: most - waiting });
  }

  uploads.addEventListener("indexed", look, { signal });
  look();
  return node;
}
