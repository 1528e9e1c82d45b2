// Saved conversations, played again in a copy of the shop, with what differs side by side.

import { button, fill, h, keyed, redrawing } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { emptyState, form, heading, submitButton } from "./forms.js";
import { draftAddress, removal, signature } from "./teach-forms.js";
import { counted, labelOf, sentence, spaced } from "./words.js";

const [BUSY_MS, IDLE_MS] = [1000, 10_000];
const VERDICTS = {
  different: ["Different", "bad"],
  failed: ["Failed", "bad"],
  reworded: ["Reworded", "warn"],
  same: ["Same", "good"],
};
const KINDS = {
  outcome: "Outcome",
  figures: "Figures",
  sources: "Sources",
  "source text": "Source's text",
  agents: "Agents",
  products: "Products",
  writes: "Changes",
};
const BUTTONS = { approve: "(confirms)", reject: "(declines)" };

export async function checksScreen(page, search = "") {
  const { api, signal } = page;
  const toSave = new URLSearchParams(search).get("save");
  if (toSave) return { title: "Checks", node: await savingView(page, toSave) };
  const [status, list, problem] = [h("div"), h("div.stack"), h("p.problem", { role: "alert" })];
  const empty = emptyState(
    icon("check"),
    "No checks are saved yet",
    "Open a conversation that went well, and save it as a check.",
  );
  const drawStatus = redrawing(status);
  let [timer, latest] = [null, null];

  const act = (request) => request.then(load, (error) => fill(problem, sentence(error.message)));
  const showChecks = keyed(list, (item) => ({ node: checkView(JSON.parse(item), page, act, () => latest) }));

  async function load() {
    const { checks, run } = await api.get("staff/checks");
    const resultOf = ({ id }) => run?.results.find((each) => each.id === id);
    const isRunning = run?.state === "running";
    latest = run;
    empty.hidden = checks.length > 0;
    drawStatus(
      [checks.length, run && { ...run, heard_at: 0 }],
      () => checks.length > 0 && statusView(checks, run, api, act),
    );
    showChecks(checks.map((check) => JSON.stringify({ check, result: resultOf(check) })));
    fill(problem);
    pollIn(isRunning ? BUSY_MS : IDLE_MS);
  }

  function pollIn(milliseconds) {
    const again = (error) => (fill(problem, sentence(error.message)), pollIn(IDLE_MS));
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || load().catch(again), milliseconds);
  }

  await load();
  const words =
    "Saved conversations are played again in a copy of your shop. No order is changed, and nothing is sent.";
  return {
    title: "Checks",
    node: h("div.screen.checks", {}, heading("Checks", words), status, problem, list, empty),
  };
}

function statusView(checks, run, api, act) {
  const isRunning = run?.state === "running";
  const tally = Object.entries(VERDICTS).map(([verdict, [label, tone]]) => {
    const count = run?.results.filter((each) => each.verdict === verdict).length;
    return count && h(`span.badge.${tone}`, {}, `${count} ${label.toLowerCase()}`);
  });
  const headline = {
    running: () =>
      h("p.working", {}, `Playing check ${Math.min(run.results.length + 1, run.total)} of ${run.total}`),
    done: () => h("strong", {}, `${counted(run.total, "check")} played`),
    stopped: () => h("strong", {}, `Stopped after ${run.results.length} of ${run.total}`),
    failed: () => h("strong.danger", {}, `The checks could not be run: ${run.error}`),
  };
  const draft = run?.against.endsWith("yet") && draftAddress.get();
  const action = isRunning
    ? button("plain", (event) => event.detail < 2 && act(api.delete("staff/checks/run")), "Stop")
    : button("primary", (event) => event.detail < 2 && act(api.post("staff/checks/run")), "Run all checks");
  const summary = run
    ? [
        h("div.actions", {}, headline[run.state](), tally),
        h(
          "p.meta",
          {},
          h("span", {}, run.against ? `With ${run.against}` : "With the shop as it was"),
          signature(run),
          draft && h("a", { href: draft }, "Back to your draft"),
        ),
      ]
    : h("strong", {}, `${counted(checks.length, "check")}, not run yet`);
  return h(
    "section.box.check-status",
    { "aria-label": "The last run" },
    h("div", { role: "status" }, summary),
    action,
    isRunning && h("progress", { max: run.total, value: run.results.length, "aria-label": "Checks played" }),
  );
}

function checkView({ check, result }, { api, me }, act, lastRun) {
  const [label, tone] = VERDICTS[result?.verdict] ?? ["Not run", "idle"];
  const differs = ["different", "reworded"].includes(result?.verdict);
  const about = [
    counted(check.exchanges.length, "message"),
    check.customer && `signed in as ${check.customer}`,
  ];
  const accept = () => act(api.post(`staff/checks/${check.id}/accept`, { run: lastRun().id }));
  return h(
    "details.box.check",
    { open: differs || result?.verdict === "failed" },
    h(
      "summary",
      {},
      h("span", {}, h("strong", {}, check.name), h("small.muted", {}, about.filter(Boolean).join(" · "))),
      h(`span.badge.${tone}`, {}, label),
    ),
    result?.error && h("p.notice.bad", {}, sentence(result.error)),
    differs ? result.exchanges.map(comparedView) : check.exchanges.map(exchangeView),
    h(
      "footer.teach-foot",
      {},
      signature(check),
      me.role === "admin" && [
        removal("Remove", "Remove it", () => act(api.delete(`staff/checks/${check.id}`))),
        differs && button("plain", accept, "Accept the new replies"),
      ],
    ),
  );
}

const messageView = ({ message, button: pressed }) => h("p.check-message", {}, message || BUTTONS[pressed]);

const exchangeView = (each) => h("div.check-exchange", {}, messageView(each), responseView(each.reply));

function comparedView(each) {
  const { expected, got, differences, reworded } = each;
  if (!reworded && !differences.length) return exchangeView({ ...each, reply: got });
  const figures = differences.find(({ kind }) => kind === "figures") ?? { before: [], after: [] };
  const side = (title, response, other, marked) =>
    h("div", {}, h("h3.eyebrow", {}, title), responseView(response, other, marked));
  const cell = (texts) =>
    h("td", {}, texts.length ? texts.map((text) => h("p", {}, text)) : h("span.muted", {}, "none"));
  const row = ({ kind, before, after }) =>
    h("tr", {}, h("th", { scope: "row" }, KINDS[kind]), cell(before), cell(after));
  const head = h(
    "tr",
    {},
    ["What matters", "Only before", "Only now"].map((text) => h("th.eyebrow", { scope: "col" }, text)),
  );
  return h(
    "div.check-exchange",
    {},
    messageView(each),
    h(
      "div.check-sides",
      {},
      side("Expected", expected, got, figures.before),
      side("Now", got, expected, figures.after),
    ),
    differences.length
      ? h("table.check-differences", {}, h("thead", {}, head), h("tbody", {}, differences.map(row)))
      : h("p.muted", {}, "Only the words differ. Read them: a yes can become a no with no figure changed."),
  );
}

/** Figures that differ are marked, and so are, more lightly, the words that the `other` reply lacks. */
function responseView({ text, status, sources, agents, writes }, other = null, figures = []) {
  const bare = (word) => word.replace(/^[^\p{L}\p{N}\p{Sc}]+|[^\p{L}\p{N}%]+$/gu, "");
  const shared = new Set(other?.text.split(/\s+/).map(bare));
  const word = (each) => {
    if (!other || !bare(each) || shared.has(bare(each))) return each;
    return figures.some((figure) => each.includes(figure))
      ? h("mark", {}, each)
      : h("span.check-word", {}, each);
  };
  const facts = [
    !["answered", "waiting", "none"].includes(status) && labelOf(status),
    ...agents.map(spaced),
    ...sources.map(({ place }) => place),
    ...writes.map(({ tool, state }) => `${state === "made" ? "would" : "asks to"} ${spaced(tool)}`),
  ];
  const reported = "The reply only tells the shopper that this was done, so its words are not compared.";
  const silence = status === "none" ? "Nothing was waiting for that." : reported;
  return h(
    "div.check-response",
    {},
    text ? h("p.teach-text", {}, text.split(/(\s+)/).map(word)) : h("p.muted", {}, silence),
    h(
      "p.check-facts",
      {},
      facts.filter(Boolean).map((fact) => h("span", {}, fact)),
    ),
  );
}

async function savingView({ api, announce }, runId) {
  const check = await api.get(`staff/checks/runs/${encodeURIComponent(runId)}`).catch((error) => {
    throw new Error(sentence(error.message));
  });
  const typed = kept("sessionStorage", `check.${runId}`);
  const oninput = (event) => typed.set(event.target.value);
  const name = h("input.field", { name: "name", value: typed.get() ?? check.name, oninput });
  async function save(fields) {
    await api.post("staff/checks", { run_id: runId, ...fields });
    typed.set(null);
    announce("The check is saved");
    location.replace("#/checks");
  }
  const signedIn =
    check.customer &&
    h(
      "p.muted",
      {},
      `It is played as the customer ${check.customer}, with their orders as they are on that day.`,
    );
  const hasWritten = check.exchanges.some(({ reply }) =>
    reply.writes.some(({ tool, state }) => tool === "make_changes" && state === "made"),
  );
  const warning =
    "An order was really changed here, so the replies will differ when this is played again. A conversation that stops at the confirmation makes a better check.";
  return h(
    "div.screen.checks",
    {},
    heading("Save as a check", "These replies become the expected ones."),
    h("section.box.check", { "aria-label": "The conversation" }, check.exchanges.map(exchangeView)),
    check.note && h("p.notice.warn", {}, check.note),
    hasWritten && h("p.notice.warn", {}, warning),
    form(
      "teach-form",
      save,
      h("div.teach-field", {}, h("label", {}, h("strong", {}, "Name"), name)),
      signedIn,
      h(
        "div.actions",
        {},
        submitButton("primary", "save", "Save the check"),
        h("a.quiet", { href: "#/checks" }, "Cancel"),
      ),
    ),
  );
}
