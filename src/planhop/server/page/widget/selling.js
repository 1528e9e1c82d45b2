// Cards that add to the site's cart: by an event that the site may take over, or else by the platform's own link.

import { card, stars } from "../shared/blocks.js";
import { buying } from "../shared/buying.js";
import { Client } from "../shared/client.js";
import { h, link, set, webAddress } from "../shared/dom.js";

const WAIT_MS = 2000; // a slow assistant must not keep a shopper from the cart

export class Seller {
  /** A reply is drawn again as it grows, and a choice must outlive that. */
  #nodes = new WeakMap();
  #script;
  #chat;
  #api;

  constructor(script, chat) {
    [this.#script, this.#chat, this.#api] = [script, chat, new Client(new URL("api/shop/", script.src))];
  }

  card(shown, runId) {
    if (!shown.variants?.length) return card(shown);
    if (!this.#nodes.has(shown)) this.#nodes.set(shown, this.#drawn(shown, runId));
    return this.#nodes.get(shown);
  }

  #drawn(shown, runId) {
    const view = buying(shown, (variant) => this.#add(shown, variant, view, runId));
    const page = this.#pageOf(shown);
    const title = page ? link(page, shown.title) : shown.title;
    // In the same tab, where the conversation is kept.
    if (page?.startsWith(`${location.origin}/`)) set(title, { target: null, rel: null });
    const node = h(
      "li.card",
      {},
      view.photo,
      h("strong", {}, title),
      shown.variants.length === 1 && shown.detail && h("span.detail", {}, shown.detail),
      h("span.figures", {}, view.price, stars(shown.rating)),
      view.controls,
    );
    if (shown.abridged)
      new IntersectionObserver((entries, observer) => {
        if (!entries.some((each) => each.isIntersecting)) return;
        this.#current(shown).then(
          (whole) => [observer.disconnect(), view.show(whole)],
          () => {}, // those on the card can still be bought
        );
      }).observe(node);
    return node;
  }

  /** The card may be days old, so its price and stock are looked up again. */
  async #add(shown, chosen, view, runId) {
    const gone = (error) => (error.status === 404 ? { ...shown, variants: [] } : null);
    const current = await unlessSlow(this.#current(shown).catch(gone));
    if (current) view.show(current);
    const variant = current ? current.variants.find(({ id }) => id === chosen.id) : chosen;
    if (!variant?.in_stock) throw new Error("Sorry, this is no longer in stock.");
    if (variant.price !== chosen.price) throw new Error(`The price is now ${variant.price}. Press again to add it.`);

    const [cartUrl, page] = [webAddress(variant.cart_url), this.#pageOf(shown)];
    const detail = {
      product: shown.product,
      variant: variant.id,
      title: shown.title,
      options: chosen.options,
      quantity: 1,
      amount: variant.amount,
      currency: shown.currency,
      cartUrl,
    };
    const event = new CustomEvent("planhop:add-to-cart", { detail, bubbles: true, cancelable: true });
    const isTaken = !document.dispatchEvent(event);
    if (isTaken || cartUrl) {
      const addition = { variant: variant.id, key: `${Date.now()}.${Math.random()}` };
      const counted = this.#chat.countAddition(runId, addition).catch(() => {});
      if (isTaken) return "Added to your cart.";
      await unlessSlow(counted);
    } else if (!page) throw new Error("This can't be added from the chat. Please add it in the shop.");
    location.assign(cartUrl ?? page);
    return cartUrl ? "Adding it to your cart." : "Please add it on its page.";
  }

  #current({ product }) {
    const { brand } = this.#script.dataset;
    return this.#api.get("product", brand ? { id: product, brand } : { id: product });
  }

  #pageOf({ product, url }) {
    const own = this.#script.dataset.productUrl?.replace("{id}", encodeURIComponent(product));
    return webAddress(own ? h("a", { href: own }).href : url);
  }
}

function unlessSlow(promise) {
  return Promise.race([promise, new Promise((resolve) => setTimeout(resolve, WAIT_MS))]);
}
