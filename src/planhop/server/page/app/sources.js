// The sources that the server keeps current: when each was refreshed, what changed, and any failure.

import { button, fill, h, keyed, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { emptyState, heading } from "./forms.js";
import { counted, moment, sentence, shortName } from "./words.js";

const [BUSY_MS, IDLE_MS] = [700, 5000];
const CHANGES = ["added", "updated", "moved", "removed"];
const PLATFORMS = { shopify: "Shopify", woocommerce: "WooCommerce", magento: "Magento" };
const STATES = {
  waiting: ["Not refreshed yet", "idle"],
  refreshing: ["Refreshing", "busy"],
  current: ["Up to date", "good"],
  partial: ["Partly read", "warn"],
  failed: ["Failed", "bad"],
};

export async function sourcesScreen({ api, me, signal, announce }) {
  const [cards, problem] = [h("ul.feeds", { "aria-label": "Sources" }), h("p.problem", { role: "alert" })];
  const complain = (error) => fill(problem, sentence(error.message));
  let [sources, timer, calls] = [new Map(), null, 0];

  const refresh = (id) => load(api.post("sources/refresh", { id })).catch(complain);
  const showCards = keyed(cards, (id) =>
    cardView(() => sources.get(id), me.role === "admin" && (() => refresh(id))),
  );

  async function load(reply = api.get("sources")) {
    const mine = (calls += 1);
    clearTimeout(timer);
    try {
      const latest = await reply;
      if (mine !== calls) return;
      for (const each of latest)
        if (sources.get(each.id)?.state === "refreshing" && each.state !== "refreshing")
          announce(`${titleOf(each)}: ${STATES[each.state][0]}`);
      sources = new Map(latest.map((each) => [each.id, each]));
      fill(problem);
      showCards([...sources.keys()]);
    } finally {
      const busy = [...sources.values()].some(({ state }) => state === "refreshing");
      if (mine === calls && sources.size && !signal.aborted)
        timer = setTimeout(() => load().catch(complain), busy ? BUSY_MS : IDLE_MS);
    }
  }

  signal.addEventListener("abort", () => clearTimeout(timer));
  await load();
  const none = emptyState(
    icon("replan"),
    "There are no sources yet",
    "Name a folder, a bucket or a web address under [sources] in the settings, and it is kept current.",
  );
  const title = heading("Sources", "These are read again on a schedule, so that answers stay current.");
  return { title: "Sources", node: h("div.screen", {}, title, problem, sources.size ? cards : none) };
}

const titleOf = ({ kind, name }) => (kind === "platform" ? `${PLATFORMS[name]} catalogue` : name);

function cardView(current, refresh) {
  const { kind, collection, places } = current();
  const title = titleOf(current());
  const [badge, facts, failure, changes] = [h("span"), h("dl"), h("div.failure"), h("div.changed")];
  const [drawFacts, drawFailure, drawChanges] = [facts, failure, changes].map(redrawing);
  const action = refresh && button("plain", refresh, icon("replan"), "Refresh now");
  const what = { documents: `Collection “${collection}”`, export: "Product export", platform: "Products" };
  const node = h(
    "li.box.feed",
    { "aria-label": title },
    h(
      "header",
      {},
      h("span.picture", {}, icon(kind === "documents" ? "file" : "bag")),
      h("div", {}, h("div.actions", {}, h("h2", {}, title), badge), h("p", {}, [what[kind], ...places].join(" · "))),
      action,
    ),
    failure,
    facts,
    changes,
  );
  return {
    node,
    update() {
      const source = current();
      const [label, tone] = STATES[source.state];
      fill(set(badge, { class: `badge ${tone}` }), label);
      if (action) set(action, { "aria-busy": source.state === "refreshing" });
      drawFacts([source.succeeded, source.due, source.state], () => factsOf(source));
      drawFailure([source.failure, source.tried], () => source.failure && failureOf(source));
      drawChanges(source.changed, () => source.changed && changesOf(source));
    },
  };
}

function factsOf({ succeeded, due, minutes, state, failure }) {
  const next = state === "refreshing" ? "Now" : !minutes ? "On request" : due ? moment(due) : "Shortly";
  const every = minutes % 60 ? counted(minutes, "minute") : counted(minutes / 60, "hour");
  return [
    ["Last refreshed", succeeded ? moment(succeeded) : "Never"],
    [failure ? "Next try" : "Next refresh", next],
    ["Schedule", minutes ? `Every ${every.replace(/^1 /, "")}` : "None"],
  ].map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));
}

function failureOf({ failure, failures, tried, succeeded }) {
  const inPart = succeeded === tried;
  const what = inPart ? "Some of it could not be read" : failures > 1 ? `Failed ${failures} times in a row` : "Failed";
  return h(
    `div.${inPart ? "warn" : "bad"}`,
    {},
    h("p", {}, h("strong", {}, what), " · ", moment(tried)),
    failure.split("\n").map((line) => h("p", {}, line)),
    !inPart && succeeded && h("p.muted", {}, "Answers still come from what was last read."),
  );
}

function changesOf({ kind, changed, changes }) {
  const [noun, named] = kind === "documents" ? ["file", shortName] : ["product", String];
  const made = CHANGES.filter((change) => changes[change].count).map((change) => [change, changes[change]]);
  const tally = made.map(([change, { count }]) => `${counted(count, noun)} ${change}`).join(", ");
  return h(
    "details",
    {},
    h("summary", {}, "Last change, ", moment(changed), `: ${tally}`),
    h(
      "dl",
      {},
      made.map(([change, { count, names }]) => [
        h("dt", {}, change),
        h("dd", {}, names.map(named).join(", "), count > names.length && ` and ${count - names.length} more`),
      ]),
    ),
  );
}
