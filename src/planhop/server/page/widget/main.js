// The shop widget: a launcher and a chat, in a shadow root. The server joins it with its imports as /widget.js.

import answerStyles from "../shared/answer.css" with { type: "css" };
import buyingStyles from "../shared/buying.css" with { type: "css" };
import themeStyles from "../shared/theme.css" with { type: "css" };
import widgetStyles from "./widget.css" with { type: "css" };
import { button, fill, h, keyed, sendOnEnter, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { stickToEnd } from "../shared/scroll.js";
import { Chat } from "./chat.js";
import { messageView } from "./messages.js";
import { photoPicker } from "./photos.js";
import { Seller } from "./selling.js";
import { pageFacts } from "./viewing.js";

function mount(script) {
  const { brand, customerToken, accent, greeting = "Hello! How can I help?" } = script.dataset;
  const chat = new Chat(new URL("api/shop/", script.src), brand, customerToken, update);
  const seller = new Seller(script, chat);
  let product = null;
  chat.page = () => pageFacts(product ?? script.dataset.product);
  window.planhop = { setProduct: (id) => void (product = String(id ?? "")) };
  const phone = matchMedia("(max-width: 520px)"); // where the chat covers the page
  const wasOpen = kept("sessionStorage", "widget.open");

  const [title, messages, activity] = [h("h2", { id: "title" }), h("div.messages"), h("p.working")];
  const problem = h("p.problem", { role: "alert" });
  const signedOut = h("p.note", {}, "Your sign-in has run out. Please sign in again for your orders.");
  const undo = h(
    "p.note",
    {},
    "This is a new conversation. ",
    button("link", () => act(() => chat.undo()), "Go back to the last one"),
  );
  const opening = [undo, signedOut, h("div.message.reply", {}, greeting)];
  const content = h("div.content", {}, opening, messages, activity);
  const log = h("div.log", { role: "log", tabindex: 0, "aria-label": "Conversation" }, content);
  const box = h("textarea", {
    rows: 1,
    maxlength: 2000,
    "aria-label": "Your message",
    onkeydown: sendOnEnter,
  });
  const send = h("button.primary.square", { type: "submit", "aria-label": "Send" }, icon("send"));
  const labelled = (label, picture, onclick) =>
    set(button("quiet.square", onclick, icon(picture)), { "aria-label": label, title: label });
  const header = h(
    "header",
    {},
    title,
    labelled("Start a new conversation", "replan", () => act(() => chat.restart())),
    labelled("Close the chat", "close", () => toggle(false)),
  );
  const photos = photoPicker(chat, act);
  const footer = h(
    "footer",
    {},
    problem,
    photos.sheet,
    h("form.composer", { onsubmit }, box, photos.opener, send),
    h("small", {}, "An automated assistant. You can ask for a person."),
  );
  const onkeydown = (event) => {
    event.stopPropagation(); // typing here must not set off the shop's own shortcuts
    if (event.key === "Escape") toggle(false);
    if (event.key === "Tab" && phone.matches) keepTabInside(event, panel);
  };
  const panel = h(
    "section.window",
    { role: "dialog", "aria-labelledby": "title", hidden: true, onkeydown },
    header,
    log,
    footer,
  );
  const launcher = set(
    button("launcher", () => toggle(true), icon("chat")),
    { "aria-label": "Chat with us", "aria-haspopup": "dialog" },
  );
  const scroller = stickToEnd(log, content);
  const showMessages = keyed(messages, (message) =>
    messageView(message, chat, act, () => box.focus(), seller),
  );
  let connected;

  function update() {
    fill(title, chat.shop || "Assistant");
    showMessages(chat.messages);
    photos.update();
    [signedOut.hidden, undo.hidden] = [!chat.signedOut, !chat.undoable];
    set(panel, { "aria-modal": phone.matches });
    set(activity, { hidden: !chat.busy }).textContent = chat.lost ? "Connecting again" : "Working on it";
    set(log, { "aria-busy": chat.busy });
    set(send, { "aria-disabled": chat.busy });
    box.placeholder = chat.amending ? "What would you like to change?" : "Write a message";
  }

  /** Gives whether it went through. */
  async function act(action) {
    fill(problem);
    if (matchMedia("(pointer: fine)").matches) box.focus();
    scroller.toEnd();
    return action().then(
      () => true,
      (error) => !fill(problem, error.message),
    );
  }

  async function onsubmit(event) {
    event.preventDefault();
    const text = box.value.trim();
    await connected;
    if (!text || chat.busy) return;
    box.value = "";
    if (!(await act(() => chat.say(text)))) box.value ||= text;
  }

  function toggle(open, moveFocus = true) {
    [panel.hidden, launcher.hidden] = [!open, open];
    chat.fold(!open);
    wasOpen.set(open || null);
    if (open) connected ??= chat.connect().catch((error) => fill(problem, error.message));
    if (moveFocus) (open ? box : launcher).focus();
    scroller.toEnd();
  }

  const [host, widget] = [h("planhop-chat"), h("div.widget", { lang: "en" }, panel, launcher)];
  const accents = `light-dark(${accent}, oklch(from ${accent} 0.8 min(c * 1.5, 0.12) h))`;
  if (accent && CSS.supports("color", accents)) widget.style.setProperty("--accent", accents);
  fill(host.attachShadow({ mode: "open" }), widget).adoptedStyleSheets = [
    themeStyles,
    answerStyles,
    buyingStyles,
    widgetStyles,
  ];
  document.body.append(host);
  phone.addEventListener("change", update);
  // A button that is pressed may vanish, and the next Tab then starts from the page.
  document.addEventListener("focusin", ({ target }) => {
    if (phone.matches && !panel.hidden && target !== host) log.focus();
  });
  update();
  toggle(Boolean(wasOpen.get()) && !phone.matches, false);
}

function keepTabInside(event, panel) {
  const stops = [...panel.querySelectorAll("a[href], button, input, select, textarea, [tabindex]")].filter(
    (each) => !each.disabled && each.checkVisibility(),
  );
  if (event.shiftKey) stops.reverse();
  if (event.target !== stops.at(-1)) return;
  event.preventDefault();
  stops[0].focus();
}

const ownScript = document.currentScript;
if (document.body) mount(ownScript);
else addEventListener("DOMContentLoaded", () => mount(ownScript));
