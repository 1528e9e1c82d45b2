// Where staff write. It takes the oldest draft while it is untouched, and keeps whatever they have typed.

import { button, fill, h, redrawing } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { workingsButton } from "./lines.js";
import { titled } from "./standing.js";
import { moment, sentence } from "./words.js";

const LONGEST = 20_000;
const GLANCE_MS = 1500;
const newKey = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
const isSame = (one, other) => one?.run_id === other?.run_id && one?.version === other?.version;

export function replyBox(id, thread) {
  const { api, me } = thread.page;
  const saved = kept("sessionStorage", `reply.${me.brand}.${me.user}.${id}`);
  /** `draft` is the one that the text began as, and `given` the text that staff did not type. */
  let { text = "", given = "", draft = null, key = newKey() } = saved.get() ?? {};
  let [view, busy, suggested] = [null, false, false];
  /** The last draft that was given, and when a newer one of its run took its place. */
  let [shown, changedAt] = [draft, 0];
  const editor = h("textarea", { "aria-label": "The reply", rows: 2, oninput, onkeydown }, text);
  const [origin, others, hint] = [h("div.origin"), h("div.others"), h("span.hint")];
  const problem = h("p.problem", { role: "alert" });
  const [drawOrigin, drawOthers] = [origin, others].map(redrawing);
  const send = button("primary", once(submit), icon("send"), "Send");
  const frame = h("div.frame", {}, origin, editor, h("div.actions", {}, hint, send));
  const node = h("footer.replying", { hidden: true }, others, problem, frame);

  function put(words, from = null, isGiven = true) {
    [text, draft, key] = [words, from, newKey()];
    if (isGiven) given = editor.value = words;
    saved.set(text === given ? null : { text, given, draft, key });
  }

  function oninput() {
    put(editor.value, draft, false);
  }

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) send.click();
  }

  /** The second click of two would act on the next draft. */
  function once(action) {
    return async ({ detail }) => {
      if (busy || detail > 1) return;
      busy = true;
      fill(problem);
      try {
        await action();
      } catch (error) {
        await thread.refresh(); // first, since no click is taken until then
        fill(problem, sentence(error.message));
      }
      busy = false;
      update(view);
    };
  }

  async function submit() {
    if (!text.trim()) throw new Error("the reply is empty; write what the shopper should read");
    if (text.length > LONGEST) throw new Error(`the reply is over ${LONGEST.toLocaleString("en")} characters; shorten it`);
    if (Date.now() - changedAt < GLANCE_MS) throw new Error("the draft has just changed; read it, then send it");
    const [sent, seen] = [text, draft && { run_id: draft.run_id, version: draft.version }];
    const fresh = await api.post(`${thread.path}/messages`, { text, key, draft: seen });
    const typedSince = text.startsWith(sent) ? text.slice(sent.length) : text;
    [shown, changedAt] = [null, 0];
    put("");
    put((editor.value = typedSince), null, false);
    thread.show(fresh);
    thread.page.announce("Sent");
  }

  const discard = (which) =>
    once(async () => {
      await api.delete(`staff/drafts/${which.run_id}`);
      if (isSame(which, draft)) text === given ? put("") : put(text, null, false);
      await thread.refresh();
      thread.page.announce("Discarded");
    });

  /** What staff have typed stays, above the draft. */
  function use(which) {
    const own = text === given ? "" : text.trim();
    put(which.text, which);
    if (own) put((editor.value = `${own}\n\n${which.text}`), which, false);
    fill(problem);
    update(view);
    editor.focus();
  }

  function suggest() {
    suggested = true;
    api.post(`${thread.path}/suggestion`).then(
      (suggestion) => {
        if (text || draft || view.conversation.state !== "ticket") return;
        put(suggestion.text);
        update(view);
      },
      (error) => fill(problem, `No reply could be drafted: ${error.message}`),
    );
  }

  function update(fresh) {
    view = fresh;
    if (busy) return;
    const { drafts, conversation } = view;
    const isStale = () => Boolean(draft) && !drafts.some((each) => isSame(each, draft));
    if (text === given && (isStale() || (!draft && drafts.length))) {
      put(drafts[0]?.text ?? "", drafts[0] ?? null);
      const isNewer = draft && shown?.run_id === draft.run_id && !isSame(shown, draft);
      if (draft) [shown, changedAt] = [draft, isNewer && thread.decided !== draft.run_id ? Date.now() : 0];
    }
    if (text === given && !draft && conversation.state !== "ticket") put("");
    if (conversation.state === "ticket" && !text && !suggested) suggest();
    const isPublic = conversation.channel === "public";
    node.hidden = isPublic && !draft && !text;
    editor.placeholder = isPublic ? "Write the public reply" : "Write to the shopper";
    fill(hint, hintFor(conversation, draft));
    drawOrigin([draft, isStale(), Boolean(given)], () => (isStale() ? staleNotice() : originOf()));
    const rest = drafts.filter((each) => !isSame(each, draft));
    drawOthers(rest, () => rest.map(otherDraft));
  }

  function originOf() {
    if (!draft) return given && h("span", {}, h("strong", {}, "Suggested reply"));
    const by = draft.agents.map(titled).join(", ");
    return [
      h("span", { title: draft.request }, h("strong", {}, changedAt ? "The draft has changed" : "Draft"), by && ` · ${by}`, " · ", moment(draft.at)),
      workingsButton(draft.run_id, thread),
      button("link", discard(draft), "Discard"),
    ];
  }

  function staleNotice() {
    const own = () => (put(text, null, false), fill(problem), update(view));
    return [
      h("span.danger", {}, "The draft that you were editing has changed or gone."),
      button("link", own, "Keep my text as a new message"),
    ];
  }

  function otherDraft(each) {
    return h(
      "p",
      {},
      h("span", { title: each.text }, h("strong", {}, "Another draft: "), each.text),
      button("link", () => use(each), "Use it"),
      button("link", discard(each), "Discard it"),
    );
  }

  return { node, update, focus: () => editor.focus() };
}

function hintFor({ channel, taken }, draft) {
  if (channel === "public") return "This is posted for everyone to read.";
  if (draft) return "An edit becomes an example for the agent.";
  return taken ? "The assistant is silent, and drafts for you." : "Sending takes the conversation over.";
}
