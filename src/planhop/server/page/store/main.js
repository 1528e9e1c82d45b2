// The demo storefront: its products, a page for each, a cart, and the one script tag that a real shop would add.

import { card, stars } from "../shared/blocks.js";
import { buying } from "../shared/buying.js";
import { Client } from "../shared/client.js";
import { fill, h, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { Cart, cartView } from "./cart.js";

const query = new URLSearchParams(location.search);
const ofBrand = query.get("brand") ? { brand: query.get("brand") } : {};
const token = new URLSearchParams(location.hash.slice(1)).get("token"); // a fragment is never sent or logged
const api = new Client(new URL("api/shop/", location.href));
const main = document.querySelector("main");

const address = (more) => `store?${new URLSearchParams({ ...ofBrand, ...more })}${location.hash}`;
const pageOf = (product) => address({ product });
const lookUp = (id) => api.get("product", { ...ofBrand, id });
const notice = (title, text) => h("header", {}, h("h1", {}, title), h("p", {}, text));

function listView(name, products) {
  const linked = (each) => {
    const node = card({ ...each, url: new URL(pageOf(each.product), location).href });
    set(node.querySelector("a"), { target: null, rel: null });
    return node;
  };
  return [
    notice(name, "Ask our assistant to find something, to choose a size, or about your order."),
    h("ul.cards", { "aria-label": "Products" }, products.map(linked)),
  ];
}

function productView(product, cart) {
  const { photo, price, controls } = buying(product, ({ id, options }) => {
    cart.add({ product: product.product, variant: id, options });
    return "Added to your cart.";
  });
  document.title = product.title;
  const about = h("div.about", {}, product.description.split("\n").map((line) => h("p", {}, line)));
  const figures = h("p.figures", {}, price, stars(product.rating));
  return h("article.product", {}, photo, h("div", {}, h("h1", {}, product.title), figures, controls, about));
}

try {
  const { shop, products } = await api.get("products", ofBrand);
  const name = (document.title = shop || "Demo storefront");
  const count = h("span.count");
  const cart = new Cart(ofBrand.brand, () => fill(count, String(cart.count)));
  fill(count, String(cart.count));
  fill(
    document.querySelector("nav"),
    h("a.home", { href: address() }, name),
    h("a.plain", { href: address({ view: "cart" }) }, icon("bag"), "Cart ", count),
  );
  document.addEventListener("planhop:add-to-cart", (event) => {
    event.preventDefault();
    cart.add(event.detail);
  });
  document.body.append(
    h("script", {
      src: "widget.js",
      "data-brand": ofBrand.brand,
      "data-customer-token": token,
      "data-accent": "#27553f",
      "data-product": query.get("product"),
      "data-product-url": pageOf("{id}").replace("%7Bid%7D", "{id}"),
    }),
  );
  if (query.get("view") === "cart") fill(main, cartView(cart, lookUp, pageOf));
  else if (!query.get("product")) fill(main, listView(name, products));
  else {
    const missing = (error) => notice("This product can't be shown", error.message);
    fill(main, await lookUp(query.get("product")).then((product) => productView(product, cart), missing));
  }
} catch (error) {
  fill(main, notice("There is no shop to show", error.message));
}
