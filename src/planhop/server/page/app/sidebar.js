// The way between screens, recent conversations, and the theme.

import { button, h, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { statusDot } from "./words.js";

const [DOCKED, FEW] = [4, 5];

export function createSidebar(api, forgetKey) {
  const [screens, recent] = [
    h("nav.screens", { "aria-label": "Screens" }),
    h("nav.recent", { "aria-label": "Recent conversations" }),
  ];
  const signOut = set(button("quiet", forgetKey, icon("key"), h("span", {}, "Sign out")), {
    "aria-label": "Sign out",
    hidden: true,
  });
  const logo = h(
    "a.logo",
    { href: "#/" },
    h("img", { src: "assets/icon.svg", alt: "", width: 26, height: 26 }),
    "planhop",
  );
  // On a phone it opens from the dock. On a wider screen the styles keep it in view.
  const menu = h(
    "div.menu",
    { id: "menu", popover: "", onclick: ({ target }) => target.closest("a, button") && menu.togglePopover(false) },
    screens,
    recent,
    h("footer", {}, themeSwitch(), signOut),
  );
  const dock = h("nav.dock", { "aria-label": "Main screens" });
  const node = h("aside.sidebar", {}, logo, dock, menu);
  const [drawScreens, drawDock, drawRecent] = [screens, dock, recent].map(redrawing);
  let updates = 0;

  async function update(me) {
    const mine = (updates += 1);
    const here = location.hash || "#/";
    signOut.hidden = !(me && api.token);
    const [groups, screen] = [me ? screensOf(me) : [], here.split("?")[0]];
    drawScreens([groups, screen], () => groupsOf(groups, screen));
    drawDock([groups, screen], () => me && dockOf(groups, screen));
    const runs = me ? await api.get("runs").catch(() => null) : [];
    if (!runs || mine !== updates) return;
    drawRecent(
      [runs, here],
      () =>
        runs.length > 0 && [
          h("h2.eyebrow", {}, "Recent"),
          conversationsIn(runs).map((each) => conversationLink(each, here)),
        ],
    );
  }
  return { node, update };
}

/** By group, those that fit the role and the brand. Each is its address, its icon and its name. */
function screensOf({ role, shop, assist, shoppers, sources, brand }) {
  const isStaff = role !== "user";
  const [hasDesk, runsShop] = [isStaff && (shop || assist || shoppers), isStaff && shop];
  const groups = {
    Shoppers: [
      hasDesk && ["#/inbox", "inbox", "Inbox"],
      hasDesk && ["#/conversations", "chat", "Conversations"],
      runsShop && ["#/report", "chart", "Report"],
      shoppers && [`store?${new URLSearchParams({ brand })}`, "bag", "Storefront"],
    ],
    Questions: [["#/", "plus", "Ask"], !shop && ["#/grids", "grid", "Grids"], ["#/runs", "clock", "Runs"]],
    Knowledge: [
      runsShop && ["#/teach", "pencil", "Teach"],
      runsShop && ["#/checks", "check", "Checks"],
      ["#/documents", "file", "Documents"],
      isStaff && sources && ["#/sources", "replan", "Sources"],
    ],
  };
  const order = runsShop ? ["Shoppers", "Knowledge", "Questions"] : ["Questions", "Knowledge", "Shoppers"];
  return order.map((name) => [name, groups[name].filter(Boolean)]).filter(([, some]) => some.length);
}

function screenLink([href, picture, name], here) {
  return h("a", { href, "aria-current": href === here ? "page" : null }, icon(picture), name);
}

/** A few need no headings. */
function groupsOf(groups, here) {
  const areMany = groups.flatMap(([, some]) => some).length > FEW;
  return groups.map(([name, some]) =>
    h(
      "div",
      { role: "group", "aria-label": name },
      areMany && h("p.eyebrow", { "aria-hidden": true }, name),
      some.map((each) => screenLink(each, here)),
    ),
  );
}

/** A phone's bar. */
function dockOf(groups, here) {
  const own = groups.flatMap(([, some]) => some).filter(([href]) => href.startsWith("#"));
  const isElsewhere = own.slice(DOCKED).some(([href]) => href === here);
  return [
    own.slice(0, DOCKED).map((each) => screenLink(each, here)),
    h("button", { type: "button", popovertarget: "menu", "aria-current": isElsewhere || null }, icon("more"), "More"),
  ];
}

/** Each is its runs, newest first. */
function conversationsIn(runs) {
  return [...Map.groupBy(runs, (run) => run.conversation ?? run.run_id).values()].slice(0, 20);
}

function conversationLink(runs, here) {
  const [latest, { question }] = [runs[0], runs.at(-1)];
  const current = runs.some((run) => here === `#/runs/${run.run_id}`) ? "page" : null;
  const sign = ["running", "waiting"].includes(latest.status) && statusDot(latest.status);
  return h(
    "a",
    { href: `#/runs/${latest.run_id}`, title: question, "aria-current": current },
    h("span", {}, question),
    sign,
  );
}

/** Follows the system until the reader chooses otherwise, and again once they choose what the system has. */
function themeSwitch() {
  const [choice, system] = [kept("localStorage", "theme"), matchMedia("(prefers-color-scheme: dark)")];
  const usual = () => (system.matches ? "dark" : "light");
  const apply = (theme) => set(document.documentElement, { "data-theme": theme });
  function toggle() {
    const next = (document.documentElement.dataset.theme ?? usual()) === "dark" ? "light" : "dark";
    const chosen = next === usual() ? null : next;
    choice.set(chosen);
    apply(chosen);
  }
  apply(choice.get());
  return set(button("quiet", toggle, icon("theme"), h("span", {}, "Theme")), {
    "aria-label": "Theme: switch between light and dark",
  });
}
