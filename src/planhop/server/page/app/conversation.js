// A conversation, new or opened at one of its runs, with the box to ask in.

import { button, h, sendOnEnter, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { stickToEnd } from "../shared/scroll.js";
import { form, submitButton } from "./forms.js";
import { scopePicker } from "./scope.js";
import { turnView } from "./turn.js";
import { filePicker } from "./uploads.js";
import { counted } from "./words.js";

const STRATEGIES = ["plan", "rewoo", "reflect", "react", "oneshot"];
const TURNS_SHOWN = 30;
const MOST_TURNS = 1000;

export async function conversationScreen(page, runId) {
  const { api, me } = page;
  const [earlier, stored] = runId ? await runsAround(api, runId) : [[], []];
  const conversation = stored[0]?.conversation ?? randomName();
  const opening = runId ? [] : welcome(page, await api.get("files", { limit: 1 }));
  // The last run has the conversation's scope. A change to it is kept here until a question is asked with it.
  const unsent = () => kept("sessionStorage", `scope.${runId || turns.size ? conversation : "new"}`);
  const [turns, list] = [new Map(), h("div.turns")];
  const scope = scopePicker(api, unsent().get() ?? stored.at(-1)?.events[0].within, (within) => unsent().set(within));
  const composer = composerView(me, scope, ask, () => [...turns.values()].find((turn) => turn.live)?.cancel());
  const more = form("earlier", showEarlier, submitButton("plain", "", "Show earlier questions"));
  more.hidden = earlier.length === 0;
  const node = h("div.screen.conversation", {}, opening[0], more, list, composer.node, opening[1]);
  let scroller;

  function add(summary, before = null) {
    const turn = turnView(summary, page, () =>
      composer.update([...turns.values()].some((each) => each.live)),
    );
    turns.set(summary.run_id, turn);
    list.insertBefore(turn.node, before);
    if (summary.status === "running") turn.follow();
    return turn;
  }

  async function showEarlier() {
    const [runs, first] = [await wholeRuns(api, earlier.slice(-TURNS_SHOWN)), list.firstChild];
    earlier.splice(-TURNS_SHOWN);
    for (const summary of runs) add(summary, first);
    more.hidden = earlier.length === 0;
    requestAnimationFrame(() => first.previousSibling.querySelector("header").focus());
  }

  async function ask(question, options) {
    const body = { question, conversation, within: scope.within, internal: true, ...options };
    const { run_id } = await api.post("runs", body).catch((error) => {
      if (!error.message.startsWith("the store is empty")) throw error;
      const mend = me.role === "admin" ? "Drop some files here first." : "An admin can add them.";
      throw new Error(`There are no documents to answer from yet. ${mend}`);
    });
    if (body.within === scope.within) unsent().set(null);
    if (page.signal.aborted) return;
    // In a team, the message may have answered a waiting run, or called it off.
    for (const turn of turns.values()) if (turn.waiting) turn.follow();
    if (!turns.has(run_id)) add({ run_id, question }).follow();
    for (const each of opening) each.remove();
    page.arrived(`#/runs/${run_id}`, question);
    scroller.toEnd();
  }

  function shown() {
    scroller = stickToEnd(node.parentElement, node, page.signal);
    for (const summary of stored) add(summary);
    turns.get(runId)?.node.scrollIntoView();
    if (matchMedia("(pointer: fine)").matches) composer.focus();
  }
  return { node, shown, title: stored.find((run) => run.run_id === runId)?.question };
}

/** The summaries of the earlier runs, and the whole of the latest, as far back as this one. Oldest first. */
async function runsAround(api, runId) {
  const run = await api.get(`runs/${runId}`);
  const { conversation } = run;
  const listed = conversation ? (await api.get("runs", { conversation, limit: MOST_TURNS })).reverse() : [];
  const place = listed.findIndex((each) => each.run_id === runId);
  if (place < 0) return [[], [run]];
  const first = Math.max(0, Math.min(place, listed.length - TURNS_SHOWN));
  return [listed.slice(0, first), await wholeRuns(api, listed.slice(first))];
}

const wholeRuns = (api, summaries) => Promise.all(summaries.map(({ run_id }) => api.get(`runs/${run_id}`)));

function welcome({ me, uploads }, { total }) {
  const words = me.team
    ? `${me.shop ? "Write as a customer would" : "Say what you need"}, and watch the agents take it on.`
    : "Ask something that takes several steps. You will see the plan as it runs, and the source of every claim.";
  const onFiles = (files) => {
    uploads.add(files);
    location.hash = "#/documents";
  };
  const shelf = total
    ? h(
        "p.shelf",
        {},
        "Answers come from ",
        h("a", { href: "#/documents" }, counted(total, "document")),
        me.role === "admin" ? ". Drop files here to add more." : ".",
      )
    : h(
        "div.shelf",
        {},
        me.role === "admin" && !me.team && filePicker("There are no documents yet", onFiles),
      );
  const logo = h("img", { src: "assets/icon.svg", alt: "", width: 44, height: 44 });
  return [h("header.welcome", {}, logo, h("h1", {}, "What do you want to know?"), h("p", {}, words)), shelf];
}

function composerView(me, scope, ask, cancel) {
  const box = h("textarea", {
    name: "question",
    rows: 1,
    maxlength: 20000,
    placeholder: "Ask a question",
    "aria-label": "Your question",
    onkeydown: sendOnEnter,
  });
  const send = set(submitButton("primary.square", "", icon("send")), { "aria-label": "Ask" });
  const stop = set(
    button("plain.square", () => (box.focus(), cancel()), icon("stop")),
    { "aria-label": "Cancel the run", hidden: true },
  );
  const strategies = h(
    "select",
    { name: "strategy" },
    h("option", { value: "" }, "default"),
    STRATEGIES.map((name) => h("option", {}, name)),
  );
  const options = h(
    "div.options",
    {},
    !me.team && h("label", {}, h("input", { type: "checkbox", name: "report" }), "Write a report"),
    h("label", {}, h("input", { type: "checkbox", name: "approve" }), "Let me check the plan first"),
    !me.team && h("label", {}, "Strategy", strategies),
  );

  async function submit({ question, approve, strategy, report }) {
    if (!question.trim() || send.hidden) return;
    node.classList.add("starting");
    try {
      const way = { approve_plan: approve ? true : null, strategy: strategy || null };
      await ask(question.trim(), report ? { approve_plan: true, strategy: "report" } : way);
      if (report) node.elements.report.checked = false; // what follows is a question about it
      if (box.value === question) box.value = "";
      box.focus({ preventScroll: true });
    } finally {
      node.classList.remove("starting");
    }
  }
  const node = form(
    "asking",
    submit,
    h("p.working", {}, "Starting. The first question also loads the models."),
    scope.node,
    h("div.composer", {}, box, send, stop),
    options,
  );
  return {
    node,
    focus: () => box.focus({ preventScroll: true }),
    update(running) {
      [send.hidden, stop.hidden, box.placeholder] = [running, !running, "Ask a follow-up"];
    },
  };
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
function randomName() {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (number) => number.toString(36)).join("");
}
