// A run's state, which is a fold of its events and of nothing else. It follows engine/state.py, but keeps
// what the engine lets go: earlier plans, agents that handed their task on, and all that was said.

const NO_WORK = ["run_resumed", "rated", "sent"];
const WAITING_FOR = {
  plan: "Waiting for approval of this plan:\n",
  write: "Waiting for approval: ",
  question: "",
};

export class Run {
  /** Each has `clock`, the run's `seconds` when it happened. */
  events = [];
  root = null;
  /** Replies and requests, in the order that a reader meets them. */
  entries = [];
  answer = null;
  fault = "";
  good = null;
  usage = noUsage();
  /** In Agent Assist mode: what staff sent, in order. */
  sent = [];
  /** Spent working: the time that a run lay waiting or interrupted does not count. */
  seconds = 0;
  #reply = null;

  constructor({ run_id: id, events = [] }) {
    this.id = id;
    for (const event of events) this.apply(event);
  }

  get finished() {
    return Boolean(this.answer) && !["waiting", "failed"].includes(this.answer.status);
  }

  waitsFor(request) {
    return this.answer?.requests.some(({ id }) => id === request.id) ?? false;
  }

  apply(event) {
    const last = this.events.at(-1);
    if (last && !NO_WORK.includes(event.type)) this.seconds += Math.max(0, event.at - last.at);
    this.events.push({ ...event, clock: this.seconds });
    addUsage(this.usage, event.usage);
    switch (event.type) {
      case "run_started":
        return this.#start(event);
      case "run_resumed":
        this.answer = null;
        return this.#unsay();
      case "said":
        return this.#say(event);
      case "decided":
        this.entries.findLast(({ request }) => request?.id === event.request).decision = event;
        return;
      case "asked":
        return this.entries.push({ request: event.request, decision: null });
      case "run_ended":
        return this.#end(event);
      case "rated":
        this.good = event.good;
        return;
      case "sent":
        return this.sent.push(event.text);
      case "outdated":
        this.#unsay();
    }
    this.#taskAt(event.path).apply(event);
  }

  #taskAt(path) {
    return path.reduce((task, id) => task.step(id).child, this.root);
  }

  #start(event) {
    if (event.path.length === 0) return (this.root = new Task(event));
    const step = this.#taskAt(event.path.slice(0, -1)).step(event.path.at(-1));
    step.child = new Task(event, step.child);
  }

  #say({ text, block, sources }) {
    if (!this.#reply) this.entries.push((this.#reply = { parts: [], sources: [], text: "", unfinished: true }));
    const { parts } = this.#reply;
    if (!block && parts.length && !parts.at(-1).block) parts.at(-1).text += text;
    else parts.push({ text, block });
    this.#reply.text += text;
    this.#reply.sources.push(...sources);
  }

  /** A team goes on from what it has said. Any other run starts its answer afresh. */
  #unsay() {
    if (!this.root.started.team) this.#dropReply();
  }

  #dropReply() {
    this.entries = this.entries.filter((entry) => entry !== this.#reply);
    this.#reply = null;
  }

  #end({ answer, fault }) {
    if (this.#reply && !answer.answer.startsWith(this.#reply.text)) this.#dropReply();
    let rest = answer.answer.slice(this.#reply?.text.length ?? 0);
    for (const request of answer.requests) {
      rest = rest.replace((this.root.started.team ? "" : WAITING_FOR[request.kind]) + plainForm(request), "");
    }
    if (rest.trim()) this.#say({ text: rest, sources: [] });
    const open = (entry) => answer.requests.some(({ id }) => id === entry.request?.id);
    this.entries = [...this.entries.filter((entry) => !open(entry)), ...this.entries.filter(open)];
    if (this.#reply) this.#reply.unfinished = false;
    this.#reply = null;
    Object.assign(this, { answer, fault });
  }
}

/** The work on one question: the run's own, or that of a child run. */
class Task {
  /** Each is `{ steps, source, reason }`, and shares with the one before the steps that it kept. */
  plans = [];
  question;
  survey = null;
  #wroteWith = new Set();

  /** `before` is the task of the agent that handed this one over. */
  constructor(started, before = null) {
    Object.assign(this, { started, before, question: started.question });
  }

  get steps() {
    return this.plans.at(-1)?.steps ?? [];
  }

  /** The model answered after the first search, which then stands as the only step. */
  get answeredAtOnce() {
    const isSearch = this.steps.length === 1 && this.steps[0].use === "search";
    return Boolean(this.survey) && this.plans.at(-1)?.source === "fixed" && isSearch;
  }

  step(id) {
    return this.steps.find((step) => step.id === id);
  }

  apply(event) {
    switch (event.type) {
      case "understood":
        this.question = event.question;
        return;
      case "plan_made":
        if (event.source === "person") this.survey = null;
        return this.#adopt(event.steps, event.source, event.note);
      case "reviewed":
        return event.plan && this.#adopt(event.steps, "replan", event.reason);
      case "surveyed":
        this.survey = event.outcome;
        return;
      case "retrieved":
        return this.step(event.step).searches.push(event);
      case "write_started":
        return this.#wroteWith.add(event.tool);
      case "outdated":
        this.survey = null;
        this.plans.at(-1).steps = this.steps.map((step) =>
          event.steps.includes(step.id) ? this.#fresh(step) : step,
        );
        return;
      case "step_started":
        return this.#advance(event, { status: "running", arguments: event.arguments });
      case "step_waiting":
        return this.#advance(event, { status: "waiting" });
      case "step_ended":
        return this.#advance(event, { status: event.status, outcome: event.outcome });
    }
  }

  #advance(event, changes) {
    const step = Object.assign(this.step(event.step), changes);
    step.seconds += event.seconds;
    addUsage(step.usage, event.usage);
  }

  /** A step keeps its result if it is unchanged, and so is everything that it rests on. A write always does. */
  #adopt(steps, source, reason) {
    const now = new Map();
    for (const planned of steps) {
      const kept = this.step(planned.id);
      const sameInputs = planned.needs.every((id) => now.get(id) === this.step(id));
      const wrote = kept?.outcome && kept.arguments && this.#wroteWith.has(kept.use);
      now.set(planned.id, kept?.text === planned.text && (sameInputs || wrote) ? kept : this.#fresh(planned));
    }
    // Under `react` the plan grows by one action at a time, which is no change of mind.
    if (this.started.strategy === "react" && !this.started.team) this.plans.pop();
    this.plans.push({ steps: [...now.values()], source, reason });
  }

  #fresh({ id, use, text, needs }) {
    const progress = { status: "pending", arguments: null, outcome: null, child: null, searches: [] };
    return { id, use, text, needs, ...progress, seconds: 0, usage: noUsage() };
  }
}

function plainForm({ text, details, choices }) {
  const lines = [...Object.entries(details).map(([label, value]) => `${label}: ${value}`), ...choices];
  return [text, ...lines.map((line) => `- ${line}`)].join("\n");
}

function noUsage() {
  return { model_calls: 0, input_tokens: 0, cached_tokens: 0, output_tokens: 0 };
}

function addUsage(total, more) {
  for (const name of Object.keys(total)) total[name] += more[name];
}
