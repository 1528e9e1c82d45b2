// Buttons that download an answer or a grid.

import { button, fill, h, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { sentence } from "./words.js";

/** One for each of `formats`, which gives extensions their names. A failure is shown in `problem`. */
export function saveButtons(kind, api, path, formats, title, problem) {
  async function save(format) {
    fill(problem);
    try {
      // A plain link can't send a key.
      const href = URL.createObjectURL(await api.blob(`${path}/file?format=${format}`));
      const words = title()
        .slice(0, 60)
        .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["planhop"];
      h("a", { href, download: `${words.join("-").toLowerCase()}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      fill(problem, sentence(error.message));
    }
  }
  return Object.entries(formats).map(([format, name]) =>
    set(
      button(kind, () => save(format), icon("download"), name),
      { "aria-label": `Save as ${name}`, title: `Save as ${name}, with the sources` },
    ),
  );
}
