// Chooses the collections, documents and dates that answers come from, as a `within`.

import { button, fill, h, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { form, submitButton } from "./forms.js";
import { counted, sentence, shortName } from "./words.js";

const NAMED_IN_CHIPS = 3;
const [LISTED, MOST_LISTED] = [50, 1000];
const RANGE = /^(\d{4}[\d-]*)?\.\.(\d{4}[\d-]*)?$/;

/**
 * The choice as chips, and a button that opens the form. Gives `{ node, within }`, where `within` is always the
 * present choice, as the API takes it. `onChange(within)` hears of each change.
 */
export function scopePicker(api, initial = {}, onChange = () => {}) {
  let within = initial;
  const chips = h("div.chosen");
  const open = button("quiet.opener", () => choose(node, api, within, change));
  const node = h("div.scope", {}, open, chips);
  function draw() {
    const made = scopeChips(within, (rest) => (change(rest), open.focus()));
    fill(open, icon("filter"), made ? "Only" : "All documents");
    set(open, { "aria-label": `${made ? "Only some" : "All"} documents: choose`, "aria-haspopup": "dialog" });
    fill(chips, made);
  }
  function change(next) {
    within = tidied(next);
    draw();
    onChange(within);
  }
  draw();
  return {
    node,
    get within() {
      return within;
    },
  };
}

/** Nothing if `within` leaves everything in. With `onRemove(rest)`, each chip can be taken off. */
export function scopeChips(within, onRemove) {
  const chip = ([picture, label, rest, title = label]) =>
    h(
      "li.tag",
      { title },
      icon(picture),
      h("span", {}, label),
      onRemove &&
        set(
          button("remove", () => onRemove({ ...within, ...rest }), icon("close")),
          { "aria-label": `Remove ${label}` },
        ),
    );
  const listed = (part, picture, noun, label, lead = "") => {
    const names = within[part] ?? [];
    if (names.length > NAMED_IN_CHIPS)
      return [[picture, lead + counted(names.length, noun), { [part]: [] }, names.slice(0, 30).join("\n")]];
    return names.map((name) => [picture, lead + label(name), { [part]: without(names, name) }, name]);
  };
  const fields = (part) =>
    Object.entries(within[part] ?? {}).map(([field, values]) => [
      values.some((value) => RANGE.test(value)) ? "calendar" : "filter",
      `${field}: ${values.map(inWords).join(" or ")}`,
      { [part]: { ...within[part], [field]: [] } },
    ]);
  const chips = [
    ...listed("collections", "folder", "collection", collectionName),
    ...listed("documents", "file", "document", shortName),
    ...listed("without", "file", "document", shortName, "not "),
    ...fields("where"),
    ...fields("about"),
  ];
  return chips.length > 0 && h("ul.tags", { "aria-label": "Scope" }, chips.map(chip));
}

function inWords(value) {
  const [, first, last] = RANGE.exec(value) ?? [];
  if (first && last) return first === last ? first : `${first} to ${last}`;
  return first ? `from ${first}` : last ? `up to ${last}` : value;
}

const collectionName = (name) => (name.startsWith("private:") ? "Your private documents" : name);
const without = (names, name) => names.filter((each) => each !== name);

/** Without the parts and fields that are empty. */
function tidied(parts) {
  const inner = Object.entries(parts).map(([name, part]) => [name, Array.isArray(part) ? part : tidied(part)]);
  return Object.fromEntries(inner.filter(([, part]) => Object.keys(part).length));
}

function choose(opener, api, within, onChosen) {
  const [collections, documents] = [new Set(within.collections), new Set(within.documents)];
  const isRange = ([, values]) => values.length === 1 && RANGE.test(values[0]);
  const [dated, [range] = []] = Object.entries(within.where ?? {}).find(isRange) ?? [];
  const date = (label, value = "") =>
    h("label", {}, label, h("input.field", { value, placeholder: "YYYY-MM-DD", maxlength: 20, oninput: typed }));
  const [from, to] = [date("From", range?.split("..")[0]), date("To", range?.split("..")[1])];
  const field = h("select.field", { onchange: refresh }, dated && h("option", {}, dated));
  const search = h("input.field", {
    type: "search",
    placeholder: "Search by name or title",
    "aria-label": "Search the documents",
    maxlength: 200,
    oninput: () => ((limit = LISTED), typed()),
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  const [shelves, hint, list, bulk] = [h("div.shelves"), h("p.muted"), h("ul.choices"), h("div.bulk")];
  const tally = h("p.tally", { role: "status" });
  const group = (title, ...children) => h("fieldset", {}, h("legend.eyebrow", {}, title), children);
  const dates = group("Dates", h("div.dates", {}, h("label", {}, "By", field), from, to), hint);
  const shelving = group("Collections", shelves);
  let [limit, latest, timer, choices] = [LISTED, 0];

  function chosen() {
    const ends = [from, to].map((label) => label.lastChild.value.trim());
    const where = { ...within.where, ...(dated && { [dated]: [] }) };
    if (ends.some(Boolean)) where[field.value] = [ends.join("..")];
    return tidied({ ...within, collections: [...collections], documents: [...documents], where });
  }

  function typed() {
    clearTimeout(timer);
    timer = setTimeout(refresh, 250);
  }

  async function refresh() {
    const mine = ++latest;
    const got = await api.post("scope", { within: chosen(), query: search.value, limit }).catch((error) => error);
    if (mine !== latest) return;
    if (got instanceof Error) return fill(tally, h("span.danger", {}, sentence(got.message)));
    if (!choices) offer(got);
    const names = ({ total, documents }) => JSON.stringify([total, documents.map(({ name }) => name)]);
    const isSame = choices && names(choices) === names(got);
    choices = got;
    if (!isSame) drawList();
    drawNotes();
  }

  function offer({ collections: sizes, date_fields }) {
    const names = [...new Set([...Object.keys(sizes), ...collections])];
    const shelf = (name) => tick(collections, name, collectionName(name), sizes[name]?.toLocaleString("en"));
    fill(shelves, names.map(shelf));
    field.append(...date_fields.filter(({ name }) => name !== dated).map(({ name }) => h("option", {}, name)));
    [shelving.hidden, dates.hidden] = [names.length < 2 && !collections.size, !field.length];
  }

  function tick(among, name, label, detail) {
    const onchange = ({ target }) => (target.checked ? among.add(name) : among.delete(name), refresh());
    const box = h("input", { type: "checkbox", checked: among.has(name), onchange });
    return h("label", { title: name }, box, h("span", {}, label), detail && h("small", {}, detail));
  }

  function drawList() {
    const { total, documents: listed } = choices;
    const row = ({ name, title, collection, metadata }) => {
      const isTold = title.replace(/[\W_]/g, "") === shortName(name).replace(/\.\w+$|[\W_]/g, "");
      const about = [!isTold && title, collection !== "default" && collectionName(collection), metadata[field.value]];
      return h("li", {}, tick(documents, name, shortName(name), about.filter(Boolean).join(" · ")));
    };
    const more = () => ((limit = Math.min(4 * limit, MOST_LISTED)), refresh());
    const rest = `${(total - listed.length).toLocaleString("en")} more`;
    fill(
      list,
      listed.map(row),
      !total && h("li.muted", {}, "No document fits."),
      listed.length < total &&
        h("li.muted", {}, limit < MOST_LISTED ? button("wordy", more, `Show more (${rest})`) : `Search to find the ${rest}.`),
    );
  }

  function drawNotes() {
    const { in_scope, date_fields, documents: listed, total } = choices;
    const known = date_fields.find(({ name }) => name === field.value);
    const held = known && ` ${counted(known.documents, "document")} dated ${inWords(`${known.first}..${known.last}`)}.`;
    fill(hint, "A year, a month or a day. Documents without this field are left out.", held && ` In the store:${held}`);
    const act = (change) => () => (change(), drawList(), refresh(), search.focus());
    const all = act(() => listed.forEach(({ name }) => documents.add(name)));
    fill(
      bulk,
      h("span.muted", {}, documents.size ? `${documents.size.toLocaleString("en")} ticked` : "Tick none to use them all."),
      search.value && total > 1 && button("wordy", all, `Tick these ${listed.length}`),
      documents.size > 0 && button("wordy", act(() => documents.clear()), "Untick all"),
    );
    const isOutside = [...(collections.size ? collections : Object.keys(choices.collections))].some(
      (name) => choices.collections[name] === null,
    );
    const count = `${counted(in_scope, "document")} in scope${isOutside ? ", and your own indices" : ""}`;
    fill(tally, in_scope || isOutside ? count : h("span.danger", {}, "No document passes all of this."));
  }

  async function apply() {
    const next = chosen();
    try {
      await api.post("scope", { within: next, limit: 0 });
    } catch (error) {
      return fill(tally, h("span.danger", {}, sentence(error.message)));
    }
    onChosen(next);
    dialog.close();
  }

  const body = h("div.body", {}, shelving, dates, group("Documents", search, bulk, list));
  const actions = h("footer", {}, tally, button("quiet", () => dialog.close(), "Cancel"), submitButton("primary", "", "Apply"));
  const title = h("h2", { id: "scope-title" }, "Choose what to answer from");
  const dialog = h(
    "dialog.picker",
    { "aria-labelledby": "scope-title", onclose: () => (clearTimeout(timer), dialog.remove()) },
    form("choosing", apply, title, body, actions),
  );
  shelving.hidden = dates.hidden = true;
  // Not inside the opener, which may stand in a form of its own.
  opener.closest("main").append(dialog);
  dialog.showModal();
  refresh();
}
