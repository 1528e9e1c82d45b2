// How statuses, figures and values are put into words.

import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";

/** For steps and for runs: the label, the tone that colours it, and its icon. */
const STATUSES = {
  pending: ["Not started", "idle"],
  running: ["Running", "busy"],
  waiting: ["Waiting for you", "warn", "pause"],
  done: ["Done", "good", "check"],
  answered: ["Answered", "good", "check"],
  partial: ["Partly answered", "warn", "alert"],
  not_found: ["Not found", "idle", "dash"],
  failed: ["Failed", "bad", "close"],
  blocked: ["Blocked", "idle", "dash"],
  skipped: ["Skipped", "idle", "dash"],
  declined: ["Rejected", "idle", "close"],
  refused: ["Refused", "idle", "close"],
  cancelled: ["Cancelled", "idle", "stop"],
  interrupted: ["Stopped", "idle", "stop"],
};

export const labelOf = (status) => STATUSES[status]?.[0] ?? status;
export const toneOf = (status) => STATUSES[status]?.[1] ?? "idle";

export function statusDot(status) {
  const picture = STATUSES[status]?.[2];
  return h(
    `span.dot.${toneOf(status)}`,
    { role: "img", "aria-label": labelOf(status) },
    picture && icon(picture),
  );
}

export function statusBadge(status) {
  return h(`span.badge.${toneOf(status)}`, {}, labelOf(status));
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(Math.round(seconds) / 60)} min ${Math.round(seconds) % 60} s`;
}

export function cost({ model_calls, input_tokens, output_tokens }) {
  return model_calls ? counted(input_tokens + output_tokens, "token") : "no chat model";
}

export function moment(seconds) {
  const date = new Date(seconds * 1000);
  const today = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString(undefined, {
    dateStyle: today ? undefined : "medium",
    timeStyle: "short",
  });
  return h("time", { datetime: date.toISOString() }, text);
}

export function asText(value, indent = 0) {
  return typeof value === "string" ? value : JSON.stringify(value, null, indent);
}

/** The server's "cause; mend" begins in lower case, and has no stop. */
export const sentence = (line) => line.replace(/^\p{Ll}+(?= )/u, (word) => word[0].toUpperCase() + word.slice(1));

export const spaced = (name) => name.replaceAll("_", " ");

const USES = { calculate: "calculation", compare: "comparison", tables: "table query" };
export const useOf = ({ use }) => (Object.hasOwn(USES, use) ? USES[use] : spaced(use));

/** What a step is to find or do, with its references filled in once it has started. */
export function taskOf(step) {
  const given = step.arguments?.question ?? step.arguments?.request;
  if (typeof given === "string") return given;
  if (!step.text.startsWith(`${step.use}(`)) return step.text;
  const call = step.text.slice(step.use.length);
  const choice = step.use === "compare" && /^\(values=\[([#E\d, ]+)\], pick="(\w+est)"\)$/.exec(call);
  if (choice) return `The ${choice[2]} of ${choice[1].replace(/, (?=[^,]*$)/, " and ")}`;
  const words = /^\((?:question=|request=|expression=)?"((?:[^"\\]|\\.)*)"\)$/s.exec(call);
  return words
    ? words[1].replace(/\\(["#\\])/g, "$1")
    : call.replace(/^\((.*)\)(?= for each | if | after |$)/s, "$1").trim();
}

export function resultOf({ status, outcome }) {
  if (!outcome) return "";
  if (status === "done" && onlyFetched(outcome)) return passagesOf(outcome);
  return status === "done" && outcome.value !== null ? briefly(outcome.value) : outcome.note || labelOf(status);
}

const isRecord = (value) => value?.constructor === Object;

/** A value on one line, without JSON's marks. */
function briefly(value) {
  if (isRecord(value))
    return Object.entries(value)
      .map(([name, part]) => `${spaced(name)}: ${briefly(part)}`)
      .join(", ") || "nothing";
  if (!Array.isArray(value)) return String(value ?? "–");
  if (value.length < 2 || !value.every(isRecord)) return value.map(briefly).join("; ") || "nothing";
  return `${counted(value.length, "row")}: ${value.map((row) => Object.values(row).map(briefly).join(", ")).join("; ")}`;
}

/** Whether its value only names the documents that its passages are from. */
export function onlyFetched({ value, evidence }) {
  const [names, read] = [new Set(Array.isArray(value) ? value.flat() : []), documentsOf(evidence)];
  return names.size > 0 && names.size === read.length && read.every((name) => names.has(name));
}

export function passagesOf({ evidence }) {
  return `${counted(evidence.length, "passage")} from ${documentsOf(evidence).map(shortName).join(", ")}`;
}

const documentsOf = (evidence) => [...new Set(evidence.map(({ document }) => document))];

/** A file's name without its folders. */
export const shortName = (document) => (/^https?:/.test(document) ? document : document.split("/").at(-1));

/** A source as a reader would look it up. Its headings often begin with its title, which is shown apart. */
export function placeOf({ kind, document, page, location, title }) {
  if (kind === "calculation") return "Calculation";
  const headings = location.split(" > ").filter((heading) => heading !== title);
  return [shortName(document), page && `page ${page}`, headings.join(" › ")].filter(Boolean).join(" · ");
}
