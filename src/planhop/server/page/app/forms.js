// A form that waits for the server, and shows its refusal in place, with what was typed kept.

import { fill, h } from "../shared/dom.js";
import { sentence } from "./words.js";

/** `submit(fields, pressed)` gets the named fields, and the `value` of the button that was pressed. */
export function form(kind, submit, ...children) {
  const problem = h("p.problem", { role: "alert" });
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    fill(problem);
    try {
      await submit(Object.fromEntries(new FormData(event.target)), event.submitter?.value);
    } catch (error) {
      fill(problem, sentence(error.message));
    }
    busy = false;
  }
  return h(`form.${kind}`, { onsubmit }, children, problem);
}

export function submitButton(kind, value, ...children) {
  return h(`button.${kind}`, { type: "submit", value }, children);
}

export function emptyState(picture, title, ...words) {
  return h("div.empty", {}, picture, h("h2", {}, title), h("p", {}, words));
}

export function heading(title, words) {
  return h("header.heading", {}, h("h1", { tabindex: -1 }, title), words && h("p", {}, words));
}
