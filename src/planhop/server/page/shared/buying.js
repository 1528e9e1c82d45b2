// Choosing one of a card's variants, and the button that adds it to a cart.

import { picture, priceTag } from "./blocks.js";
import { button, fill, h, redrawing, set } from "./dom.js";

/**
 * Gives `{ photo, price, controls }`, which follow the choice, and `show(card)`, which takes newer variants.
 * `add(variant)` gives the words to show afterwards, or throws them.
 */
export function buying(first, add) {
  const chosen = new Map(Object.entries(first.chosen));
  const [photo, price, menus] = [h("span.photo"), h("span"), h("div.options")];
  const [drawPhoto, status] = [redrawing(photo), h("p.status", { role: "status" })];
  const adder = button("primary", onAdd);
  let [card, values, selects, adding] = [first, new Map(), new Map(), false];

  /** A variant that lacks an option comes in any value of it. */
  const fitting = (choice) =>
    card.variants.filter(({ options }) =>
      Object.entries(options).every(([name, value]) => (choice.get(name) ?? value) === value),
    );
  const unchosen = () => [...selects.keys()].find((name) => !chosen.has(name));

  /** Of those that fit, the one that says most, as WooCommerce has it. */
  function variant() {
    const merit = (each) => 4 * Object.keys(each.options).length + 2 * each.in_stock + (each.id === first.id);
    return fitting(chosen).toSorted((a, b) => merit(b) - merit(a))[0];
  }

  function show(newer) {
    [card, values] = [newer, new Map()];
    for (const { options } of card.variants)
      for (const [name, value] of Object.entries(options)) values.set(name, (values.get(name) ?? new Set()).add(value));
    for (const [name, value] of chosen) values.get(name)?.add(value); // it may have been withdrawn since
    for (const [name, own] of values) {
      if (own.size === 1) chosen.set(name, [...own][0]);
      else if (!selects.has(name)) selects.set(name, menus.appendChild(menu(name)));
    }
    update();
  }

  function menu(name) {
    const onchange = ({ target }) => {
      chosen.set(name, target.value);
      fill(status);
      update();
    };
    return h("select.field", { "aria-label": `${capitalised(name)} of ${card.title}`, onchange });
  }

  function update() {
    for (const [name, select] of selects) {
      const entry = (value) => {
        const such = fitting(new Map([...chosen, [name, value]]));
        const lack = such.length > 0 ? " (sold out)" : card.abridged ? "" : " (not available)";
        return h("option", { value }, value, !such.some((each) => each.in_stock) && lack);
      };
      const prompt = h("option", { value: "", disabled: true }, capitalised(name));
      fill(select, prompt, [...(values.get(name) ?? [])].map(entry)).value = chosen.get(name) ?? "";
    }
    const left = unchosen() ? fitting(chosen) : [variant()].filter(Boolean);
    const stocked = left.filter((each) => each.in_stock);
    const [least, ...others] = (stocked.length > 0 ? stocked : left).toSorted((a, b) => a.amount - b.amount);
    const from = others.some((each) => each.price !== least.price) ? "from " : "";
    fill(price, least && priceTag(from + least.price, least.was));
    const image = card.images[least?.image] ?? card.image;
    if (least || !photo.firstChild) drawPhoto(image, () => picture(image, ""));
    const label = stocked.length > 0 ? "Add to cart" : least ? "Sold out" : "Not available";
    // Not `disabled`, which would drop the keyboard's focus.
    set(fill(adder, label), { "aria-disabled": stocked.length === 0, "aria-label": `${label}: ${card.title}` });
  }

  async function onAdd() {
    if (adding || adder.ariaDisabled === "true") return;
    const tell = (tone, words) => fill(set(status, { class: `status ${tone}` }), words);
    if (unchosen()) {
      selects.get(unchosen()).focus();
      return tell("warn", `Choose the ${unchosen()} first.`);
    }
    adding = true;
    fill(status);
    try {
      tell("good", await add({ ...variant(), options: Object.fromEntries(chosen) }));
    } catch (error) {
      tell("bad", error.message);
    }
    adding = false;
  }

  show(first);
  return { photo, price, controls: h("div.buying", {}, menus, adder, status), show };
}

function capitalised(name) {
  return name.charAt(0).toUpperCase() + name.slice(1);
}
