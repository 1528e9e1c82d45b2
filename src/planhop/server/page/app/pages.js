// The pages of a cited PDF as the server draws them, with the quote marked.

import { button, fill, h, set } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { sentence } from "./words.js";

const ZOOMS = [1, 1.5, 2, 3];
const [NARROWEST, WIDEST] = [1200, 3000];

/** `onFailure(why)` hears if the cited page itself can't be drawn. */
export function pagesView(api, citation, download, onFailure) {
  const control = (label, picture, act) =>
    set(button("quiet.square", act, icon(picture)), { "aria-label": label, title: label });
  const [back, on] = [
    control("Previous page", "left", () => turnTo(wanted - 1)),
    control("Next page", "right", () => turnTo(wanted + 1)),
  ];
  const [out, into] = [control("Zoom out", "dash", () => zoomBy(-1)), control("Zoom in", "plus", () => zoomBy(1))];
  const number = h("input.field", {
    inputmode: "numeric",
    "aria-label": "Page",
    value: citation.page,
    onchange: () => turnTo(parseInt(number.value) || wanted),
  });
  const [count, percent, note] = [h("span.muted"), h("span.muted.percent"), h("p.meta", { role: "status" })];
  const paper = h("div.paper", {}, h("p.working", {}, "Drawing the page"));
  const desk = h("div.desk", { tabindex: 0, role: "group", "aria-label": "The original page" }, paper);
  const tools = h("div.turning", {}, back, number, count, on, h("span.zoom", {}, out, percent, into), download);
  let [shown, wanted, zoom, latest] = [null, citation.page, 0, 0];

  const widthNeeded = () =>
    Math.min(WIDEST, Math.max(NARROWEST, Math.round(paper.clientWidth * devicePixelRatio)));

  /** Without `page`, the server chooses the one that the quote is on. */
  async function load(page) {
    const mine = ++latest;
    set(desk, { "aria-busy": true });
    const drawn = await api.post("pages", { citation, page, width: widthNeeded() }).catch((error) => error);
    if (mine !== latest) return;
    set(desk, { "aria-busy": false });
    if (drawn instanceof Error) {
      if (!shown) return onFailure(drawn.message);
      update();
      return fill(note, h("span.problem", {}, `Page ${page} can't be shown. ${sentence(drawn.message)}.`));
    }
    const isAnother = drawn.page !== shown?.page;
    [shown, wanted] = [drawn, drawn.page];
    const { width, height, png, marks } = drawn;
    const picture = h("img", { src: `data:image/png;base64,${png}`, alt: `Page ${wanted}`, width, height });
    fill(paper, picture, marks.map(markView));
    fill(note, noteOn(drawn));
    update();
    if (isAnother) showMark() || desk.scrollTo(0, 0);
  }

  function noteOn({ page, marked }) {
    const home = marked[0] ?? citation.page;
    if (page === home && !marked.length) return "The quoted words could not be located on this page.";
    if (page === home) return marked.length > 1 && "The quote goes on on the next page.";
    return button("wordy", () => turnTo(home), `Back to the quote on page ${home}`);
  }

  function showMark() {
    const mark = paper.querySelector(".marked");
    const spare = Math.max(24, desk.clientWidth - mark?.offsetWidth);
    if (mark) desk.scrollTo(mark.offsetLeft - spare / 2, mark.offsetTop - desk.clientHeight / 3);
    return Boolean(mark);
  }

  function turnTo(page) {
    wanted = Math.max(1, Math.min(page, shown?.pages ?? page));
    update();
    // Several quick presses draw only the last page.
    const mine = ++latest;
    setTimeout(() => mine === latest && load(wanted), 120);
  }

  function zoomBy(steps) {
    const middle = (desk.scrollTop + desk.clientHeight / 2) / desk.scrollHeight;
    zoom = Math.max(0, Math.min(zoom + steps, ZOOMS.length - 1));
    update();
    showMark() || desk.scrollTo(desk.scrollLeft, middle * desk.scrollHeight - desk.clientHeight / 2);
    if (shown && widthNeeded() > 1.1 * shown.width) turnTo(wanted);
  }

  /** `aria-disabled`, since a disabled button would lose the focus. */
  function update() {
    number.value = wanted;
    paper.style.width = `${100 * ZOOMS[zoom]}%`;
    fill(count, shown && `of ${shown.pages}`);
    fill(percent, `${100 * ZOOMS[zoom]}%`);
    const ends = [wanted <= 1, wanted >= shown?.pages, zoom === 0, zoom === ZOOMS.length - 1];
    [back, on, out, into].forEach((each, place) => set(each, { "aria-disabled": ends[place] }));
  }

  update();
  queueMicrotask(load);
  return h("div.pages", {}, tools, note, desk);
}

function markView([left, top, right, bottom]) {
  const node = h("span.marked");
  for (const [side, share] of Object.entries({ left, top, width: right - left, height: bottom - top }))
    node.style[side] = `${100 * share}%`;
  return node;
}
