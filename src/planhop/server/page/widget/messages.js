// How each kind of message is drawn.

import { facts, part } from "../shared/blocks.js";
import { button, fill, h, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { ownPicture } from "./photos.js";

/** `act(action)` runs a call and shows its failure. `toComposer()` puts the cursor in the message box. */
export function messageView(message, chat, act, toComposer, seller) {
  if (message.kind === "reply") return answerView(message, chat, act, seller);
  if (message.kind !== "request") return { node: h(`div.message.${message.kind}`, {}, message.text) };
  const { kind, text, details, choices } = message.request;
  const choose = (type, words) => () => act(() => chat.decide(message, type, words));
  const amend = () => {
    chat.amend(message);
    toComposer();
  };
  const buttons =
    kind === "write"
      ? [
          button("primary", choose("confirm"), "Confirm"),
          button("plain", amend, "Amend"),
          button("plain", choose("decline"), "Decline"),
        ]
      : choices.map((choice) => button("plain.choice", choose("reply", choice), choice));
  const actions = h("div.actions", {}, buttons);
  return {
    node: h(`div.message.${kind}`, {}, h("p", {}, text), facts(details), actions),
    update() {
      actions.hidden = !message.open || buttons.length === 0;
      for (const each of buttons) each.disabled = chat.busy;
    },
  };
}

function answerView(message, chat, act, seller) {
  const drawCard = (card) => seller.card(card, message.runId);
  const rate = (good) => act(() => chat.rate(message, good));
  const [prose, quote] = [h("div.prose"), h("figure.quote", { hidden: true })];
  const draw = redrawing(prose);
  const thumb = (good, label) =>
    set(
      button(`quiet.square${good ? "" : ".against"}`, () => rate(good), icon("thumb")),
      { "aria-label": label },
    );
  const [up, down] = [thumb(true, "Helpful"), thumb(false, "Not helpful")];
  const rating = h("div.thumbs", {}, up, down);

  function cite(number) {
    const source = message.citations.find((each) => each.number === number);
    const toggle = () => {
      quote.hidden = mark.ariaExpanded === "true";
      for (const each of prose.querySelectorAll(".citation"))
        set(each, { "aria-expanded": each === mark && !quote.hidden });
      fill(
        quote,
        h("figcaption", {}, source.title || "Source"),
        source.quote && h("blockquote", {}, source.quote),
      ).scrollIntoView({ block: "nearest" });
    };
    const mark = set(button("citation", toggle, `${number}`), {
      "aria-label": `Source ${number}`,
      "aria-expanded": false,
    });
    return source && mark;
  }

  return {
    node: h("div.message.reply", { "data-from": message.staff && "Our staff" }, prose, quote, rating),
    update() {
      draw(
        message.parts.map(({ text }) => text.length),
        () => message.parts.map((each) => ownPicture(each.block, chat) ?? part(each, cite, false, drawCard)),
      );
      rating.hidden = !message.final;
      set(up, { "aria-pressed": message.good === true });
      set(down, { "aria-pressed": message.good === false });
    },
  };
}
