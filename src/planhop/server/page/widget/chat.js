// A shopper's conversation: its session, and its messages as a fold of the events that a shopper is sent.

import { Client } from "../shared/client.js";
import { kept } from "../shared/kept.js";

const RETRY_MS = 5000;

export class Chat {
  /** Each has a `kind`: `heard`, `reply`, `request` or `note`. */
  messages = [];
  busy = false;
  lost = false;
  /** The confirmation that the next message is to change. */
  amending = null;
  /** What a shopper agrees to by giving a photo, where the shop takes them. */
  photoTerms = null;
  /** The page's token was refused, so they chat as a visitor. */
  signedOut = false;
  /** The session that "new conversation" left, until the new one is used. */
  undoable = null;
  /** Gives what the page says of its product. */
  page = () => null;
  #runs = new Map();
  /** Stops the stream that tells when staff have written. */
  #listening = null;
  #folded = false;
  #session = null;
  #leaving = new AbortController();
  #api;
  #arrival;
  #customer;
  #lasting;
  #passing;
  #changed;

  constructor(base, brand, customerToken, onChange) {
    this.#api = new Client(base);
    this.#arrival = { brand: brand || null, customer_token: customerToken || null };
    this.#changed = onChange;
    // A token is made anew for each page, and ends in the customer's id. A visitor may have proved who they are
    // on a shared computer, so their session ends with the tab.
    this.#customer = customerToken ? customerToken.split(".").slice(3).join(".") : "";
    [this.#lasting, this.#passing] = ["localStorage", "sessionStorage"].map((area) =>
      kept(area, `session.${base.host}.${brand ?? ""}`),
    );
    for (const each of [this.#lasting, this.#passing])
      if (each.get()?.customer !== this.#customer) each.set(null);
    document.addEventListener("visibilitychange", () => this.#listen());
  }

  get shop() {
    return this.#session?.shop;
  }

  async connect() {
    const stored = this.#lasting.get() ?? this.#passing.get();
    if (!stored) return this.#begin();
    if (stored.signedOut) {
      const session = await this.#arrive();
      if (!session.signedOut) return this.#enter(session);
    }
    await this.#resume(stored).catch((error) => (error.status === 401 ? this.#begin() : Promise.reject(error)));
  }

  async restart() {
    const left = this.messages.length > 0 ? this.#session : this.undoable;
    await this.#begin();
    this.undoable = left;
    this.#changed();
  }

  undo() {
    return this.#resume(this.undoable);
  }

  async say(text) {
    if (!this.#session) await this.connect();
    return this.amending
      ? this.decide(this.amending, "amend", text)
      : this.#start("messages", { text, page: this.page() }, text);
  }

  /** Only once the shopper has agreed to `photoTerms`. */
  givePhoto(blob) {
    return this.#start("photos?consent=true", blob);
  }

  /** A try-on's result. It takes the session's token, which an <img> can't send. */
  picture(name) {
    return this.#api.blob(`pictures/${name}`);
  }

  decide({ runId, request }, type, text) {
    return this.#start(`runs/${runId}/decisions`, { request: request.id, type, text }, text);
  }

  /** While the chat is folded away, nothing counts as read. */
  fold(folded) {
    this.#folded = folded;
    this.#listen();
  }

  countAddition(runId, addition) {
    return this.#api.post(`runs/${runId}/additions`, addition);
  }

  amend(message) {
    this.amending = message;
    this.#changed();
  }

  async rate(message, good) {
    await this.#api.post(`runs/${message.runId}/rating`, { good });
    message.good = good;
    this.#changed();
  }

  /** Not from a hidden tab: a browser has few connections for a site, and what is not read is e-mailed. */
  #listen() {
    if (document.hidden || this.#folded || this.#runs.size === 0) return this.#stopListening();
    if (this.#listening) return;
    const { signal } = (this.#listening = new AbortController());
    const again = () => signal.aborted || (this.#stopListening(), this.#listen());
    const onEvent = () => this.#catchUp().catch((error) => error.mayPass && setTimeout(again, RETRY_MS));
    const nothing = () => {};
    this.#api
      .follow("conversation/events", { after: -1, signal, onEvent, onAttached: nothing, onLost: nothing })
      .catch(nothing);
  }

  #stopListening() {
    this.#listening?.abort();
    this.#listening = null;
  }

  /** A token that has run out costs the customer their orders, and not the whole chat. */
  async #arrive() {
    const { token, shop, signed_in: signedIn } = await this.#api.post("sessions", this.#arrival).catch((error) => {
      if (error.status !== 401 || !this.#customer) throw error;
      return this.#api.post("sessions", { brand: this.#arrival.brand });
    });
    return { token, shop, customer: this.#customer, signedOut: Boolean(this.#customer) && !signedIn };
  }

  async #begin() {
    await this.#enter(await this.#arrive());
  }

  async #resume(session) {
    const { customer_token } = this.#arrival;
    await Promise.all([this.#enter(session), this.#catchUp()]);
    if (session.customer && !session.signedOut)
      // If this fails, the sign-in that the session has lasts on.
      await this.#api.post("sessions/renewal", { customer_token }).catch(() => {});
  }

  #enter(session) {
    this.#leaving.abort();
    this.#stopListening();
    [this.#leaving, this.#runs, this.#session] = [new AbortController(), new Map(), session];
    const signedOut = Boolean(session.signedOut);
    Object.assign(this, { messages: [], busy: false, lost: false, amending: null, undoable: null, signedOut });
    const lasts = session.customer && !signedOut;
    this.#lasting.set(lasts ? session : null);
    this.#passing.set(lasts ? null : session);
    this.#api.token = session.token;
    this.#changed();
    return this.#learnTerms();
  }

  async #learnTerms() {
    this.photoTerms = (await this.#api.get("photos/terms")).terms;
    this.#changed();
  }

  async #catchUp() {
    const { signal } = this.#leaving;
    const exchanges = await this.#api.get("conversation");
    if (signal.aborted) return;
    // Staff may answer an earlier message. A run's own events stay in order, whatever the clocks say.
    const timed = exchanges.flatMap(({ run_id: id, events }) => {
      let at = 0;
      return events.map((event) => ({ id, event, at: (at = Math.max(at, event.at)) }));
    });
    for (const { id, event } of timed.sort((one, other) => one.at - other.at)) this.#apply(id, event);
    this.#changed();
    this.#listen();
    const running = exchanges.findLast((each) => each.running);
    const isLatest = running === exchanges.findLast(({ events }) => events[0]?.type === "heard");
    if (running && isLatest && !this.busy) this.#follow(running.run_id);
  }

  /** The shopper's words show at once, and are taken back if the server refuses them. */
  async #start(path, body, words) {
    if (this.busy) return;
    const echo = words && { kind: "heard", text: words, unconfirmed: true };
    Object.assign(this, { busy: true, amending: null, undoable: null });
    this.messages = [...this.messages, echo].filter(Boolean);
    this.#changed();
    try {
      this.#follow((await this.#api.post(path, body)).run_id);
    } catch (error) {
      Object.assign(this, { busy: false, messages: this.messages.filter((each) => each !== echo) });
      if (error.status === 401) await this.#begin();
      else if (error.status === 409) await this.#catchUp();
      this.#changed();
      throw error;
    }
  }

  async #follow(id) {
    const { signal } = this.#leaving;
    const note = (news) => {
      if (signal.aborted) return;
      Object.assign(this, news);
      this.#changed();
    };
    note({ busy: true });
    const onEvent = (event) => {
      this.#apply(id, event);
      this.#listen();
      if (event.type !== "said" || event.speaker === "assistant") note({ busy: event.type !== "ended" });
    };
    const after = this.#runs.get(id)?.after ?? -1;
    const listeners = {
      onEvent,
      onAttached: () => note({ lost: false }),
      onLost: () => note({ lost: true }),
    };
    await this.#api.follow(`runs/${id}/events`, { after, signal, ...listeners }).catch((error) => {
      this.messages.push({ kind: "note", text: error.message });
      note({ busy: false, lost: false });
    });
  }

  #apply(runId, event) {
    if (!this.#runs.has(runId)) this.#runs.set(runId, { after: -1, reply: null });
    const run = this.#runs.get(runId);
    if (event.sequence <= run.after) return;
    run.after = event.sequence;
    if (event.type === "heard") this.#hear(event.text);
    else if (event.type === "said" && event.speaker !== "assistant") this.#fromStaff(runId, event);
    else if (event.type === "said") this.#tell(runId, run, event);
    else if (event.type === "ended") this.#end(runId, run, event);
    else if (event.type === "rated")
      Object.assign(this.messages.findLast((each) => each.runId === runId && each.final) ?? {}, {
        good: event.good,
      });
  }

  #hear(text) {
    for (const message of this.messages) message.open = false;
    const echo = this.messages.find((each) => each.unconfirmed);
    if (echo) echo.unconfirmed = false;
    else this.messages.push({ kind: "heard", text });
  }

  #tell(runId, run, { text, block, citations = [] }) {
    if (!run.reply) this.messages.push((run.reply = { kind: "reply", runId, parts: [], citations: [] }));
    const last = run.reply.parts.at(-1);
    if (!block && last && !last.block) last.text += text;
    else run.reply.parts.push({ text, block });
    run.reply.citations.push(...citations);
  }

  #fromStaff(runId, { speaker, text, parts, citations }) {
    this.messages = this.messages.filter((each) => !each.awaitsStaff);
    if (speaker === "notice") {
      for (const message of this.messages) message.open = false;
      this.messages.push({ kind: "note", text });
    } else
      this.messages.push({ kind: "reply", runId, parts: parts.length ? parts : [{ text }], citations, staff: true });
  }

  #end(runId, run, { status, text, requests }) {
    if (text) this.#tell(runId, run, { text: `\n\n${text}` });
    if (run.reply) run.reply.final = status === "done";
    run.reply = null;
    // A request that is still open is asked again, and moves to the end.
    this.messages = this.messages.filter(
      (each) => !(each.runId === runId && requests.some(({ id }) => id === each.request?.id)),
    );
    for (const message of this.messages) if (message.runId === runId) message.open = false;
    this.messages.push(...requests.map((request) => ({ kind: "request", runId, request, open: true })));
    this.messages = this.messages.filter((each) => !each.awaitsStaff);
    if (status === "with_staff")
      this.messages.push({ kind: "note", text: "One of our staff will reply here.", awaitsStaff: true });
  }
}
