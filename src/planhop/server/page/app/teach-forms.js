// The forms that teach. What is typed stays in the tab until it is saved, and each can be tried on the checks.

import { button, fill, h } from "../shared/dom.js";
import { kept } from "../shared/kept.js";
import { form, submitButton } from "./forms.js";
import { moment, sentence, shortName } from "./words.js";

const PAUSE_MS = 500;

/** Where the draft that the checks are trying was typed. */
export const draftAddress = kept("sessionStorage", "teach.tried");

export const signature = ({ by, at }) =>
  h("span.muted.teach-by", {}, by !== "default" && `${by}, `, moment(at));

/** A button that asks once more. The second half of a double click is no answer. */
export function removal(label, sure, act) {
  const [node, problem] = [h("span.actions"), h("span.problem", { role: "alert" })];
  const confirm = (event) =>
    event.detail < 2 && act().catch((error) => fill(problem, sentence(error.message)));
  const offer = button(
    "quiet",
    () => fill(node, button("plain.danger", confirm, sure), keep, problem).firstChild.focus(),
    label,
  );
  const keep = button("quiet", () => fill(node, offer).firstChild.focus(), "Keep");
  return fill(node, offer);
}

function field(label, control, hint) {
  return h(
    "div.teach-field",
    {},
    h("label", {}, h("strong", {}, label), control),
    hint && h("small.muted", {}, hint),
  );
}

/** `body` is the request as it stands. The draft outlives a reload, and a visit to another screen. */
function drafting(desk, name, start) {
  const store = kept("sessionStorage", `teach.${desk.me.brand}.${desk.me.user}.${name}`);
  const body = { ...start, ...store.get() };
  const note = (changes) => store.set(Object.assign(body, changes));
  return {
    body,
    note,
    input: (selector, key, attributes = {}) =>
      Object.assign(h(selector, { ...attributes, oninput: (event) => note({ [key]: event.target.value }) }), {
        value: body[key],
      }),
    /** `request` gives what is to be sent. */
    form: ({ path, tab, words, save, cancel, request = () => body }, ...fields) =>
      form(
        "teach-form",
        async (_, pressed) => {
          const draft = await request();
          if (pressed === "try") {
            await desk.api.post("staff/checks/run", { draft });
            note({});
            draftAddress.set(location.hash);
            location.hash = "#/checks";
            return;
          }
          await desk.api.post(`staff/teaching/${path}`, draft);
          store.set(null);
          desk.done(tab, words);
        },
        fields,
        h(
          "div.actions",
          {},
          desk.mayTeach && submitButton("primary", "save", save),
          submitButton("plain", "try", "Try it on the checks first"),
          cancel && button("quiet", () => (store.set(null), cancel()), "Cancel"),
        ),
      ),
  };
}

export function answerForm(desk, { id, question, answer, corrects = [], run_id }, cited) {
  const start = { type: "answer", question, answer, corrects, run_id, replaces: id, isChosen: Boolean(id) };
  const draft = drafting(desk, `answer.${id ?? run_id ?? question}`, start);
  const { body } = draft;
  const [list, problem] = [h("div.stack"), h("p.problem", { role: "alert" })];
  const section = h(
    "fieldset.teach-overlaps.stack",
    { hidden: true },
    h("legend", {}, h("strong", {}, "What your help pages say")),
    h("small.muted", {}, "Tick each sentence that is wrong. Shoppers get your answer in its place."),
    list,
  );
  let [timer, shownFor] = [null, ""];
  const keyOf = (each) => JSON.stringify([each.heading, each.sentence]);
  const plain = ({ sentence: text, heading, instead }) => ({ sentence: text, heading, instead });
  const asked = () => JSON.stringify([body.question, body.answer]);

  function overlapView(overlap) {
    const own = body.corrects.find((each) => keyOf(each) === keyOf(overlap));
    const choose = () => {
      const others = body.corrects.filter((each) => keyOf(each) !== keyOf(overlap));
      const chosen = tick.checked ? [plain({ ...overlap, instead: instead.value })] : [];
      draft.note({ corrects: [...others, ...chosen], isChosen: true });
      instead.hidden = !tick.checked;
    };
    const tick = h("input", { type: "checkbox", checked: Boolean(own), onchange: choose });
    const hint = "If a part of it still holds, write that part here";
    const instead = h("input.field", {
      value: own?.instead,
      hidden: !own,
      placeholder: hint,
      "aria-label": hint,
      oninput: choose,
    });
    const place = [overlap.title || shortName(overlap.document ?? ""), overlap.heading].filter(Boolean);
    const wasCited = cited.some(({ quote }) => quote.includes(overlap.sentence));
    const about = h(
      "small.muted",
      {},
      [...new Set(place)].join(" › "),
      " ",
      wasCited && h("span.badge.warn", {}, "Cited by the reply"),
    );
    const words = h("span", {}, h("span.teach-sentence", {}, overlap.sentence), about);
    return h("div.box.teach-overlap", {}, h("label", {}, tick, words), instead);
  }

  async function look() {
    const wanted = asked();
    const probe = { question: body.question, answer: body.answer };
    const found = body.question.trim() ? await desk.api.post("staff/teaching/overlaps", probe) : [];
    if (wanted !== asked()) return;
    if (!body.isChosen) body.corrects = found.filter(({ likely }) => likely).map(plain);
    const all = [...new Map([...body.corrects, ...found].map((each) => [keyOf(each), each])).values()];
    if (!list.contains(document.activeElement)) fill(list, all.map(overlapView));
    [section.hidden, shownFor] = [all.length === 0, wanted];
    fill(problem);
  }

  const lookNow = () => look().catch((error) => fill(problem, sentence(error.message)));
  const lookSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => desk.signal.aborted || lookNow(), PAUSE_MS);
  };
  const inputs = [draft.input("input.field", "question"), draft.input("textarea.field", "answer")];
  for (const input of inputs) input.addEventListener("input", lookSoon);
  async function request() {
    if (shownFor !== asked() && !body.isChosen) await look();
    const { isChosen, ...rest } = body;
    return rest;
  }
  lookNow();
  const words = "Taught. The next shopper who asks gets this answer.";
  const cancel = () => (location.hash = "#/teach");
  return draft.form(
    { path: "answers", tab: "answers", words, save: "Teach this answer", cancel, request },
    field("The question", inputs[0], "Word it so that it stands alone, and leave out names."),
    field("The right answer", inputs[1], "Shoppers may get it word for word, so write whole sentences."),
    section,
    problem,
  );
}

export function guidanceForm(desk, { id, text = "" } = {}, cancel = null) {
  const draft = drafting(desk, `guidance.${id}`, { type: "guidance", text, replaces: id });
  const placeholder = "For example: never guess at a delivery date, and don't use emoji.";
  const words = "Saved. It holds from the next message on.";
  return draft.form(
    { path: "guidance", tab: "guidance", words, save: id ? "Save" : "Add guidance", cancel },
    field(id ? "Guidance" : "New guidance", draft.input("textarea.field", "text", { placeholder })),
  );
}

export function pageForm(desk, { name, text, at, state }) {
  const draft = drafting(desk, `page.${name}`, { type: "page", name, text, seen: at });
  const isOvertaken = draft.body.seen !== at;
  draft.body.seen = at;
  const hint = "Markdown: a line that starts with ## is a heading. The page's own file stays as it is.";
  const words = "Saved. Shoppers get this version from the next message on.";
  const cancel = () => (location.hash = "#/teach?tab=pages");
  return draft.form(
    {
      path: "page",
      tab: "pages",
      words,
      save: state === "removed" ? "Save and show it again" : "Save the page",
      cancel,
    },
    isOvertaken &&
      h(
        "details.notice.warn",
        { open: true },
        h("summary", {}, "Someone has saved this version since you began yours, which is below"),
        h("pre.teach-text.code", {}, text),
      ),
    field("The page", draft.input("textarea.field.teach-page", "text"), hint),
  );
}
