// The way between screens, recent conversations, and the theme.

import { button, h, redrawing, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { statusDot } from "./words.js";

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
  const node = h("aside.sidebar", {}, logo, screens, recent, h("footer", {}, themeSwitch(), signOut));
  const [drawScreens, drawRecent] = [redrawing(screens), redrawing(recent)];
  let updates = 0;

  async function update(me) {
    const mine = (updates += 1);
    const here = location.hash || "#/";
    signOut.hidden = !(me && api.token);
    drawScreens(
      [me, here],
      () =>
        me &&
        screensOf(me).map(([href, picture, name]) =>
          h("a", { href, "aria-current": href === here.split("?")[0] ? "page" : null }, icon(picture), name),
        ),
    );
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

function screensOf({ role, shop, assist, shoppers, sources, brand }) {
  return [
    ["#/", "plus", "Ask"],
    ["#/grids", "grid", "Grids"],
    ["#/documents", "file", "Documents"],
    role !== "user" && sources && ["#/sources", "replan", "Sources"],
    ["#/runs", "clock", "Runs"],
    role !== "user" && (shop || assist || shoppers) && ["#/inbox", "inbox", "Inbox"],
    role !== "user" && (shop || assist || shoppers) && ["#/conversations", "chat", "Conversations"],
    role !== "user" && shop && ["#/teach", "pencil", "Teach"],
    role !== "user" && shop && ["#/checks", "check", "Checks"],
    shoppers && [`store?${new URLSearchParams({ brand })}`, "bag", "Storefront"],
  ].filter(Boolean);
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
