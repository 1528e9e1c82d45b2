// For staff: how the shop's conversations came out, and what the assistant could not answer.

import { chart } from "../shared/chart.js";
import { button, fill, h, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { emptyState, form, heading, submitButton } from "./forms.js";
import { OUTCOMES, titled } from "./standing.js";
import { counted, sentence } from "./words.js";

const SPANS = { 7: "7 days", 30: "30 days", 90: "90 days" };
const SHARES = { resolved: "resolved", handed_over: "handed_over", ended_unanswered: "unanswered", no_outcome: "left" };
const SEARCHED = { general_support: "Help pages", product_search: "Products" };
const [FIRST_SHOWN, MOST_LINKS] = [6, 8];

const number = (value) => value.toLocaleString("en");
const percent = (share) => (share === null ? "–" : `${Math.round(share * 100)}%`);
const dayText = (day, year) => new Date(`${day}T00:00`).toLocaleDateString("en", { day: "numeric", month: "short", year });

function span(seconds) {
  if (seconds === null) return "–";
  const [amount, unit] = seconds < 90 ? [seconds, "s"] : seconds < 5400 ? [seconds / 60, "min"] : [seconds / 3600, "h"];
  return `${amount.toFixed(+(amount < 10))} ${unit}`;
}

export function shopReportScreen({ api, signal }, query) {
  const [body, covered] = [h("div.measures", {}, h("p.working", {}, "Counting")), h("span")];
  const dates = ["from", "to"].map((name) => h("input.field", { type: "date", name, required: true, "aria-label": titled(name) }));
  const spans = Object.entries(SPANS).map(([days, name]) => set(button("tab", () => choose({ days }), name), { value: days }));
  const problem = h("p.problem", { role: "alert" });
  let loads = 0;

  async function load(asked) {
    const mine = (loads += 1);
    const report = await api.get("staff/report", asked);
    if (mine !== loads || signal.aborted) return;
    const given = new URLSearchParams(asked).toString();
    history.replaceState(null, "", `#/report${given && `?${given}`}`);
    [dates[0].value, dates[1].value] = [report.first_day, report.last_day];
    for (const each of spans) set(each, { "aria-pressed": !asked.to && +each.value === report.days.length });
    fill(covered, `${dayText(report.first_day, "numeric")} to ${dayText(report.last_day, "numeric")} · ${report.time_zone}`);
    fill(problem);
    fill(period.lastChild);
    fill(body, measures(report));
  }
  const choose = (asked) =>
    load(asked).catch((error) => {
      body.querySelector(".working")?.remove();
      fill(problem, sentence(error.message));
    });
  const period = form(
    "period",
    load,
    h("div.tabs", { role: "group", "aria-label": "The last" }, spans),
    h("div.between", {}, dates, submitButton("plain", "show", "Show")),
  );
  choose(Object.fromEntries(new URLSearchParams(query)));
  return { title: "Report", node: h("div.screen.shop-report", {}, heading("Report", covered), period, problem, body) };
}

function measures(report) {
  const { conversations, ratings, definitions, days, tokens, carts, unanswered } = report;
  if (!(conversations || tokens || carts || unanswered.length))
    return emptyState(
      icon("chart"),
      "No conversations in these days",
      "Once shoppers write, you will see here how it went, and what the assistant could not answer. Look further back, or put the widget on your site.",
    );
  const listed = (filter) =>
    `#/conversations?${new URLSearchParams({ age: "between", from: report.first_day, to: report.last_day, ...filter })}`;
  const tile = (key, name, value, detail) =>
    h("section.box.tile", { "aria-label": name }, h("h2", {}, name), h("p.figure", {}, h("strong", {}, value), detail && h("span", {}, detail)), h("p.meaning", {}, definitions[key]));
  const times = (key, name) => {
    const { count, median, p90 } = report[key];
    return tile(key, name, span(median), count ? `median · 9 in 10 within ${span(p90)}` : "no replies");
  };
  const outcome = ([key, name]) => {
    const [{ count, share }, [label, tone]] = [report[key], OUTCOMES[name]];
    return h(
      `li.${tone}`,
      {},
      h("a", { href: listed({ outcome: name }) }, label),
      h("p.figure", {}, h("strong", {}, percent(share)), h("span", {}, number(count))),
      h("p.meaning", {}, definitions[key]),
    );
  };
  const parts = Object.entries(SHARES).filter(([key]) => report[key].count);
  const bar = parts.map(([key, name]) => {
    const part = h(`span.${OUTCOMES[name][1]}`);
    part.style.flexGrow = report[key].count;
    return part;
  });
  const daily = (title, names) =>
    days.length > 1 &&
    chart({
      title,
      kind: "line",
      labels: days.map(({ day }) => dayText(day)),
      series: names.map((name) => ({ name: titled(name), values: days.map((each) => each[name]) })),
    });
  const questions = unanswered.reduce((sum, { count }) => sum + count, 0);
  return [
    card(
      "Conversations",
      number(conversations),
      definitions.conversations,
      h("div.split", { "aria-hidden": true }, bar),
      h("ul.outcomes", {}, Object.entries(SHARES).map(outcome)),
      daily("Conversations by day", ["conversations", "handed_over", "resolved"]),
    ),
    card(
      "Unanswered questions",
      number(questions) + (report.unanswered_cut ? "+" : ""),
      definitions.unanswered,
      some(unanswered, groupRow),
    ),
    h(
      "div.tiles",
      {},
      tile("ratings", "Rated helpful", percent(ratings.share_good), `${number(ratings.good)} of ${counted(ratings.good + ratings.bad, "rating")}`),
      tile("carts", "Carts", number(carts)),
      tile("tokens", "Tokens", number(tokens)),
      times("assistant_seconds", "The assistant's reply time"),
      times("staff_seconds", "Staff's reply time"),
    ),
    card(
      "Searches that found nothing",
      number(report.empty_search_count),
      definitions.empty_searches,
      some(report.empty_searches, (each) =>
        h("li", {}, h("span.times", {}, number(each.count)), h("div.said", {}, wording(each)), h("span.badge.idle", {}, SEARCHED[each.agent] ?? titled(each.agent))),
      ),
    ),
  ];
}

function card(name, figure, meaning, ...children) {
  const title = h("header", {}, h("h2", {}, name), h("strong", {}, figure), h("p.meaning", {}, meaning));
  return h("section.box.measure", { "aria-label": name }, title, children);
}

function groupRow({ question, count, questions }) {
  const [typical] = questions.filter(({ text }) => text === question);
  return h(
    "li",
    {},
    h("span.times", {}, number(count)),
    h("div.said", {}, [typical, ...questions.filter((each) => each !== typical)].map(wording)),
    h("a.plain", { href: `#/teach?run=${typical.run_ids[0]}`, "aria-label": `Answer: ${question}` }, icon("pencil"), "Answer"),
  );
}

/** Its words open the latest conversation, and the icons after them the earlier ones. */
function wording({ text, count, run_ids }) {
  const href = (run) => `#/conversations?run=${run}`;
  const earlier = run_ids
    .slice(1, MOST_LINKS)
    .map((run) => h("a", { href: href(run), title: "An earlier conversation", "aria-label": `Earlier: ${text}` }, icon("chat")));
  return h("p", {}, h("a", { href: href(run_ids[0]), title: "Open the conversation" }, text), count > 1 && h("small", {}, `${count} times`, earlier));
}

function some(items, row) {
  const list = h("ul.gaps", {}, items.slice(0, FIRST_SHOWN).map(row));
  function all({ currentTarget }) {
    list.append(...items.slice(FIRST_SHOWN).map(row));
    list.children[FIRST_SHOWN].querySelector("a").focus();
    currentTarget.remove();
  }
  return [list, items.length > FIRST_SHOWN && button("quiet", all, `Show all ${number(items.length)}`)];
}
