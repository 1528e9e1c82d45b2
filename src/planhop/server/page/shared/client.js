// Calls to the server, and its event streams. EventSource is of no use here, since it can't send a key.

const SILENCE_MS = 45_000; // three of the server's keep-alives
const LONGEST_PAUSE_MS = 8000;

/** `status` is 0 where the server was not reached, or a stream broke off. */
export class Refusal extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export class Client {
  token = "";

  /** `onRefused` hears of each 401. */
  constructor(base, onRefused = () => {}) {
    Object.assign(this, { base, onRefused });
  }

  get(path, query = {}) {
    return this.#json("GET", `${path}?${new URLSearchParams(query)}`);
  }

  post(path, body = {}) {
    return this.#json("POST", path, body);
  }

  delete(path, query) {
    return this.#json("DELETE", `${path}?${new URLSearchParams(query)}`);
  }

  async blob(path) {
    return (await this.#send("GET", path)).blob();
  }

  async upload(path, form, onEvent, onSent = () => {}) {
    const response = await this.#send("POST", path, form);
    onSent();
    await readEvents(response, onEvent);
  }

  /**
   * Gives `onEvent` each event past `after`, once, until the server has no more. When the connection is lost
   * it attaches again, unless `onLost` answers true.
   */
  async follow(path, { after, signal, onEvent, onAttached, onLost }) {
    let pause = 0;
    while (!signal.aborted) {
      const silence = new AbortController();
      let timer;
      const heard = () => {
        clearTimeout(timer);
        timer = setTimeout(() => silence.abort(), SILENCE_MS);
      };
      pause = Math.min(2 * pause || 250, LONGEST_PAUSE_MS);
      try {
        heard();
        const response = await this.#send(
          "GET",
          `${path}?after=${after}`,
          null,
          AbortSignal.any([signal, silence.signal]),
        );
        onAttached();
        if (response.status === 204) return;
        const take = (event) => {
          [after, pause] = [event.sequence, 0];
          onEvent(event);
        };
        await readEvents(response, take, heard);
      } catch (error) {
        if (signal.aborted) return;
        if (!error.mayPass) throw error;
        if (await onLost()) return;
      } finally {
        clearTimeout(timer);
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  async #json(method, path, body) {
    const response = await this.#send(method, path, body);
    return response.status === 204 ? null : response.json();
  }

  async #send(method, path, body, signal) {
    const headers = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    if (body && !(body instanceof FormData || body instanceof Blob))
      [body, headers["Content-Type"]] = [JSON.stringify(body), "application/json"];
    const response = await fetch(new URL(path, this.base), { method, headers, body, signal }).catch(
      unreachable,
    );
    if (response.ok) return response;
    if (response.status === 401) this.onRefused();
    const { error = `the server answered ${response.status}; try again` } = await response
      .json()
      .catch(() => ({}));
    throw new Refusal(error, response.status);
  }
}

async function readEvents(response, onEvent, heard = () => {}) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { done, value } = await reader.read().catch(unreachable);
    if (done) return;
    heard();
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: "))) {
      const event = JSON.parse(line.slice(6));
      if (event.type === "problem") throw new Refusal(event.error);
      onEvent(event);
    }
  }
}

function unreachable() {
  throw new Refusal("the server can't be reached; check the connection and try again");
}
