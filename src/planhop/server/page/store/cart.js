// The demo's cart. It lives in the browser, and holds no prices: they are looked up when it is shown.

import { picture, priceTag } from "../shared/blocks.js";
import { button, fill, h, keyed, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";

const keyOf = ({ variant, options }) => JSON.stringify([variant, Object.entries(options).sort()]);

export class Cart extends EventTarget {
  #kept;
  #lines = [];

  constructor(brand, onChange) {
    super();
    this.#kept = kept("localStorage", `cart.${brand ?? ""}`);
    this.addEventListener("change", onChange);
    addEventListener("storage", () => this.dispatchEvent(new Event("change")));
  }

  /** Read afresh, since another tab may have added something. */
  get lines() {
    return this.#kept.get() ?? this.#lines;
  }

  get count() {
    return this.lines.reduce((sum, line) => sum + line.quantity, 0);
  }

  add({ product, variant, options }, quantity = 1) {
    const [lines, item] = [this.lines, { product, variant, options, quantity }];
    const same = lines.find((each) => keyOf(each) === keyOf(item));
    if (same) same.quantity += quantity;
    else lines.push(item);
    this.#kept.set((this.#lines = lines.filter((each) => each.quantity > 0)));
    this.dispatchEvent(new Event("change"));
  }
}

export function cartView(cart, lookUp, pageOf) {
  const [list, total, products] = [h("ul.lines"), h("p.total", { role: "status" }), new Map()];
  const lineAt = (key) => cart.lines.find((each) => keyOf(each) === key);
  const variantOf = (line) => products.get(line.product)?.variants.find(({ id }) => id === line.variant);

  const showLines = keyed(list, (key) => {
    const line = lineAt(key);
    const [product, variant, quantity] = [products.get(line.product), variantOf(line), h("span")];
    const title = product?.title ?? line.product;
    const step = (by, picture, label) =>
      set(
        button("plain.square", () => cart.add(line, by), icon(picture)),
        { "aria-label": `${label}: ${title}` },
      );
    const node = h(
      "li",
      {},
      picture(product?.images[variant?.image] ?? product?.image, ""),
      h(
        "div",
        {},
        h("a", { href: pageOf(line.product) }, title),
        h("p.muted", {}, Object.values(line.options).join(", ")),
        variant?.in_stock ? priceTag(variant.price, variant.was) : h("p.problem", {}, "Not available now"),
      ),
      h("div.actions", {}, step(-1, "dash", "One less"), quantity, step(1, "plus", "One more")),
    );
    return { node, update: () => fill(quantity, String(lineAt(key).quantity)) };
  });

  async function update() {
    const unknown = new Set(cart.lines.map((line) => line.product).filter((id) => !products.has(id)));
    await Promise.all([...unknown].map(async (id) => products.set(id, await lookUp(id).catch(() => null))));
    const lines = cart.lines.filter((line) => products.has(line.product));
    showLines(lines.map(keyOf));
    const sold = lines.filter((line) => variantOf(line)?.in_stock);
    const sum = sold.reduce((sum, line) => sum + line.quantity * variantOf(line).amount, 0);
    const money = sold[0] && { style: "currency", currency: products.get(sold[0].product).currency };
    const none = lines.length === 0 && h("span.muted", {}, "Your cart is empty.");
    fill(total, money ? [h("span", {}, "Total "), h("strong", {}, sum.toLocaleString("en", money))] : none);
  }

  cart.addEventListener("change", update);
  update();
  return h("section.cart", {}, h("header", {}, h("h1", {}, "Your cart")), list, total);
}
