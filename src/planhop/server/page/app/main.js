// Puts the page together, and shows the screen that the address names.

import { Client } from "../shared/client.js";
import { button, fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { kept } from "../shared/kept.js";
import { checksScreen } from "./checks.js";
import { conversationScreen } from "./conversation.js";
import { documentsScreen } from "./documents.js";
import { emptyState } from "./forms.js";
import { gridScreen } from "./grid.js";
import { gridsScreen } from "./grids.js";
import { historyScreen } from "./history.js";
import { conversationsScreen, inboxScreen } from "./inbox.js";
import { keyScreen, returningToken } from "./key.js";
import { createPanel } from "./panel.js";
import { shopReportScreen } from "./shop-report.js";
import { createSidebar } from "./sidebar.js";
import { sourcesScreen } from "./sources.js";
import { teachScreen } from "./teach.js";
import { acceptDrops, Uploads } from "./uploads.js";

const SCREENS = [
  [/^#\/runs\/([\w-]+)$/, conversationScreen],
  [/^#\/runs$/, historyScreen],
  [/^#\/grids\/([\w-]+)$/, gridScreen],
  [/^#\/grids$/, gridsScreen],
  [/^#\/documents$/, documentsScreen],
  [/^#\/report(\?.*)?$/, shopReportScreen],
  [/^#\/sources$/, sourcesScreen],
  [/^#\/inbox(\?.*)?$/, inboxScreen],
  [/^#\/conversations(\?.*)?$/, conversationsScreen],
  [/^#\/teach(?:\?(.*))?$/, teachScreen],
  [/^#\/checks(?:\?(.*))?$/, checksScreen],
  [/^/, conversationScreen],
];

const key = kept("sessionStorage", "key");
const api = new Client(new URL("api/", location.href), askForKey);
const [main, announcer] = [h("main"), h("div.unseen", { role: "status" })];
const panel = createPanel();
const sidebar = createSidebar(api, () => useKey(null));
let leaving = new AbortController();

/** What a screen is given, with `signal`, which is aborted when the reader leaves it. */
const page = {
  api,
  panel,
  me: null,
  uploads: new Uploads(api),
  announce: (text) => fill(announcer, text),
  /** For a screen that has become another address without being drawn again. */
  arrived(hash, title) {
    if (hash !== location.hash) history.pushState(null, "", hash);
    document.title = `${title} · planhop`;
    sidebar.update(page.me);
  },
  runsChanged: () => sidebar.update(page.me),
};

async function show() {
  const signal = leave();
  try {
    if (!page.me) {
      page.me = await api.get("me");
      page.uploads.collection = page.me.shop ? "help" : "default";
      if (page.me.role === "admin") page.uploads.recover();
    }
    sidebar.update(page.me);
    const [pattern, screen] = SCREENS.find(([each]) => each.test(location.hash));
    const { node, title, shown } = await screen({ ...page, signal }, pattern.exec(location.hash)[1]);
    if (signal.aborted) return;
    document.title = title ? `${title} · planhop` : "planhop";
    fill(main, node).scrollTop = 0;
    shown ? shown() : node.querySelector("h1").focus();
  } catch (error) {
    if (!signal.aborted)
      fill(
        main,
        h(
          "div.screen.gate",
          { role: "alert" },
          emptyState(icon("alert"), "This can't be shown", error.message),
          button("plain", show, "Try again"),
        ),
      );
  }
}

function leave() {
  panel.close();
  leaving.abort();
  leaving = new AbortController();
  return leaving.signal;
}

function useKey(given) {
  key.set(given);
  [api.token, page.me] = [given ?? "", null];
  show();
}

function askForKey() {
  leave();
  if (main.querySelector("[data-signed-out]")) return;
  sidebar.update((page.me = null));
  fill(main, keyScreen(api.base, useKey));
}

const skip = button(
  "skip.plain",
  () => main.querySelector("textarea, input, h1").focus(),
  "Skip to the content",
);
fill(document.body, skip, sidebar.node, main, panel.node, announcer);
acceptDrops(
  () => page.me?.role === "admin",
  (files) => {
    page.uploads.add(files);
    location.hash = "#/documents";
  },
);
addEventListener("hashchange", show);
returningToken(api.base).then((token) => useKey(token ?? key.get()));
