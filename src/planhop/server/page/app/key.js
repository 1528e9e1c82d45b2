// Asks for a key, or for a sign-in with the company's provider, where the server needs one.

import { Client } from "../shared/client.js";
import { fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { emptyState, form, submitButton } from "./forms.js";
import { sentence } from "./words.js";

const begun = kept("sessionStorage", "sign-in");
const here = () => location.origin + location.pathname;
let fault = "";

/** The token from a sign-in that the provider has just sent back, or else `null`. */
export async function returningToken(base) {
  const [sent, mine] = [new URLSearchParams(location.search), begun.get()];
  if (!sent.has("state")) return null;
  begun.set(null);
  const isMine = mine?.state === sent.get("state");
  history.replaceState(null, "", here() + (isMine ? mine.hash : ""));
  try {
    if (!isMine) throw new Error("that sign-in was not begun in this tab; sign in again");
    if (!sent.has("code")) throw new Error(`the provider did not sign you in (${sent.get("error")})`);
    const body = { code: sent.get("code"), verifier: mine.verifier, redirect_uri: here() };
    return (await new Client(base).post("sign-in/finish", body)).token;
  } catch (error) {
    fault = sentence(error.message);
    return null;
  }
}

export function keyScreen(base, onAccepted) {
  const screen = h("div.screen.gate", { "data-signed-out": "" });
  new Client(base)
    .get("sign-in")
    .catch(() => ({ keys: true }))
    .then(({ keys, provider }) => {
      fill(
        screen,
        provider
          ? emptyState(icon("key"), "Sign in", "Closing this tab signs you out.")
          : emptyState(icon("key"), "This server needs a key", "It is kept in this tab, until you close it."),
        provider && providerForm(base, provider),
        provider && keys && h("p.or", {}, "or use a key"),
        keys && keyForm(base, onAccepted, provider ? "plain" : "primary"),
      );
      screen.querySelector("button, input").focus();
    });
  return screen;
}

function providerForm(base, provider) {
  async function leave() {
    const { url, state, verifier } = await new Client(base).post("sign-in/begin", { redirect_uri: here() });
    begun.set({ state, verifier, hash: location.hash });
    if (!begun.get()) throw new Error("this browser keeps nothing for this site; allow its storage");
    location.assign(url);
  }
  const node = form("stack", leave, submitButton("primary", "", `Sign in with ${provider}`));
  fill(node.querySelector(".problem"), fault);
  fault = "";
  return node;
}

function keyForm(base, onAccepted, look) {
  async function check({ key }) {
    const trial = Object.assign(new Client(base), { token: key.trim() });
    const wrong = new Error("that key is not known; check it, or ask whoever runs this server");
    if (!/^[ -~]+$/.test(trial.token)) throw wrong; // no header can carry it
    await trial.get("me").catch((error) => Promise.reject(error.status === 401 ? wrong : error));
    onAccepted(trial.token);
  }
  const field = h("input.field", {
    name: "key",
    type: "password",
    "aria-label": "Key",
    placeholder: "Key",
    required: true,
    autocomplete: "current-password",
  });
  return form("stack", check, field, submitButton(look, "", "Continue"));
}
