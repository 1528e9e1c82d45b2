// One run in a conversation: its question, its plan, what it says and asks, and what can be done with it.

import { button, fill, h, keyed, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { stepView } from "./evidence.js";
import { graphView } from "./graph.js";
import { replyView } from "./reply.js";
import { isReport, sectionsView } from "./report.js";
import { requestView } from "./request.js";
import { Run } from "./run.js";
import { saveButtons } from "./saving.js";
import { scopeChips } from "./scope.js";
import { timelineView } from "./timeline.js";
import { cost, duration, labelOf, sentence, statusBadge, useOf } from "./words.js";

const OVERTAKEN = "This had been decided in another tab, so your choice here was not used.";

/** `summary` has at least `run_id` and `question`. `onChange` hears when it starts or stops running. */
export function turnView(summary, page, onChange) {
  const { api, panel, signal } = page;
  const [run, path] = [new Run(summary), `runs/${summary.run_id}`];
  const [header, plan, entries, notices, problem] = [
    h("header", { tabindex: -1 }),
    h("div"),
    h("div.entries"),
    h("div.stack"),
    h("p.problem", { role: "alert" }),
  ];
  let [following, wanted, lost, busy, overtaken] = [false, false, false, false, false];
  const live = () => following && !run.answer;
  const attempt = (action) => async () => {
    if (busy) return;
    busy = true;
    fill(problem);
    await action().catch((error) => fill(problem, sentence(error.message)));
    busy = false;
    update();
  };
  const goOn = async (action, body) => {
    overtaken = false;
    await api.post(`${path}/${action}`, body).catch(async (error) => {
      // Another tab was first. What came of that is shown, in place of the refusal.
      if (![400, 409].includes(error.status) || !wasOvertaken(await api.get(path), action, body)) throw error;
      overtaken = Boolean(body);
    });
    header.focus({ preventScroll: true }); // the button that was pressed is about to go
    follow();
  };

  const isActive = (step) => (step.status === "waiting" ? !run.finished : live());
  const openStep = (step) =>
    panel.show(
      `Step ${step.id} · ${useOf(step)}`,
      () => stepView(step),
      () => step.status,
    );
  const showPlan = keyed(plan, (task) => (isReport(task) ? sectionsView : graphView)(task, isActive, openStep));
  const showEntries = keyed(entries, (entry) =>
    entry.request
      ? requestView(entry, run, (decision) => goOn("decisions", decision))
      : replyView(entry, page, run.id),
  );
  const [drawHeader, drawNotices] = [redrawing(header), redrawing(notices)];
  const cancel = attempt(() => goOn("cancel"));
  const footer = footerView(run, {
    saves: saveButtons("quiet", api, path, { md: "Markdown", docx: "Word" }, () => summary.question, problem),
    cancel,
    resume: attempt(() => goOn("resume")),
    timeline: () =>
      panel.show(
        "Timeline and cost",
        () => timelineView(run),
        () => run.events.length,
      ),
    rate(pressed) {
      const good = pressed === run.good ? null : pressed;
      return attempt(() => api.post(`${path}/rating`, { good }).then(() => (run.good = good)))();
    },
  });
  const node = h(
    "article.turn",
    { "aria-label": summary.question },
    header,
    plan,
    entries,
    notices,
    footer.node,
    problem,
  );

  function update() {
    const understood = run.root && run.root.question !== summary.question && run.root.question;
    drawHeader([understood, Boolean(run.root)], () => [
      h("h2", {}, summary.question),
      understood && h("p", {}, `Understood as: ${understood}`),
      run.root && scopeChips(run.root.started.within),
    ]);
    showPlan(run.root?.plans.some(({ steps }) => steps.length) ? [run.root] : []);
    showEntries(run.entries);
    drawNotices([overtaken, run.answer && run.events.length], () => [
      overtaken && h("p.notice.busy", {}, OVERTAKEN),
      run.answer && noticesOf(run),
    ]);
    footer.update(lost ? "The connection was lost. Attaching again" : live() && activityOf(run));
    panel.update();
  }

  function onEvent(event) {
    run.apply(event);
    update();
    if (["run_resumed", "run_ended"].includes(event.type)) changed();
    if (event.type === "run_ended") page.announce(`${labelOf(event.answer.status)}. ${event.answer.answer}`);
  }

  function changed() {
    onChange();
    if (!signal.aborted) page.runsChanged();
  }

  async function onLost() {
    lost = true;
    update();
    return (await api.get(path).catch(() => null))?.status === "interrupted";
  }

  /** A decision may come while the last stream is still closing, and then another follows it. */
  async function follow() {
    wanted = true;
    if (following) return;
    following = true;
    onChange();
    const onAttached = () => update((lost = false));
    while (wanted) {
      wanted = false;
      update();
      const after = run.events.length - 1;
      await api
        .follow(`${path}/events`, { after, signal, onEvent, onAttached, onLost })
        .catch((error) => fill(problem, error.message));
    }
    following = lost = false;
    update();
    onChange();
  }

  queueMicrotask(() => (update(), onChange()));
  return {
    node,
    follow,
    cancel,
    get live() {
      return live();
    },
    get waiting() {
      return run.answer?.status === "waiting";
    },
  };
}

function wasOvertaken({ status, events }, action, decision) {
  if (!["running", "interrupted", "waiting", "failed"].includes(status)) return true;
  if (decision) return events.some(({ type, request }) => type === "decided" && request === decision.request);
  return action === "resume" && status === "running";
}

function activityOf({ root }) {
  if (!root?.plans.length) return isReport(root) ? "Drafting the outline" : "Planning";
  const running = root.steps.filter((step) => step.status === "running");
  if (isReport(root)) return root.steps.every((step) => step.outcome) ? "Writing the report" : "Researching";
  if (running.length) return `Running ${running.map((step) => step.id).join(", ")}`;
  return root.steps.every((step) => step.outcome) ? "Putting the answer together" : "Working";
}

function noticesOf({ answer, fault, sent, root }) {
  return [
    answer.status === "not_found" &&
      root &&
      scopeChips(root.started.within) &&
      h("p.notice.busy", {}, "Only the chosen documents were read. The answer may be in another."),
    answer.cut_short &&
      h("p.notice.warn", {}, `The ${answer.cut_short} budget ran out, so this may be incomplete.`),
    fault && h("p.notice.bad", {}, `What went wrong, which a customer is not shown: ${fault}`),
    answer.draft &&
      h(
        "p.notice.busy",
        {},
        sent.length
          ? `Staff sent: ${sent.at(-1)}`
          : "This is a draft. It waits in the inbox for staff to send it.",
      ),
  ];
}

function footerView(run, { saves, cancel, resume, timeline, rate }) {
  const state = h("div");
  const drawState = redrawing(state);
  const thumb = (good, label) =>
    set(
      button(`quiet.square${good ? "" : ".against"}`, () => rate(good), icon("thumb")),
      { "aria-label": label, title: label },
    );
  const [resumes, cancels] = [button("plain", resume, "Resume"), button("quiet", cancel, "Cancel the run")];
  const [up, down] = [thumb(true, "Good answer"), thumb(false, "Bad answer")];
  return {
    node: h(
      "footer",
      {},
      state,
      resumes,
      cancels,
      saves,
      set(button("quiet", timeline, icon("clock"), h("span.roomy", {}, "Timeline")), { "aria-label": "Timeline" }),
      up,
      down,
    ),
    update(activity) {
      const status = run.answer?.status ?? "interrupted";
      drawState(activity || [status, run.seconds], () =>
        activity
          ? h("p.working", {}, activity)
          : h("p.meta", {}, statusBadge(status), `${duration(run.seconds)} · ${cost(run.usage)}`),
      );
      resumes.hidden = Boolean(activity) || !["interrupted", "failed"].includes(status);
      cancels.hidden = Boolean(activity) || run.finished;
      for (const each of saves) each.hidden = !["answered", "partial", "not_found"].includes(status);
      set(up, { hidden: !run.finished || status === "cancelled", "aria-pressed": run.good === true });
      set(down, { hidden: up.hidden, "aria-pressed": run.good === false });
    },
  };
}
