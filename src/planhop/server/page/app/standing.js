// How a customer's conversation, its state and its outcome are put into words.

import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { spaced } from "./words.js";

/** The label, the tone that colours it, and what it means. */
export const OUTCOMES = {
  resolved: ["Resolved", "good", "Rated helpful, a confirmed change was made, or staff marked it so"],
  handed_over: ["Handed over", "busy", "It got a ticket, or staff took it over"],
  unanswered: ["Unanswered", "bad", "The last reply did not answer"],
  left: ["No outcome", "idle", "Still going, or the shopper left without a sign"],
};
const STATES = {
  approval: ["Needs approval", "warn"],
  draft: ["Draft ready", "warn"],
  ticket: ["New ticket", "warn"],
  reply: ["Needs a reply", "warn"],
  taken: ["With staff", "idle"],
  closed: ["Closed", "idle"],
};
/** By days. */
export const AGES = { 1: "Today", 7: "Last 7 days", 30: "Last 30 days" };

export const titled = (name) => spaced(name).replace(/^./, (first) => first.toUpperCase());

export function whoIs({ customer, contact, user, channel }) {
  const [kind, id] = user.split(/:(.*)/s);
  if (customer || contact) return customer || contact;
  if (channel === "public") return `${titled(kind)} post`;
  if (kind === "visitor" && id) return `Visitor ${id.slice(0, 6).toUpperCase()}`;
  return kind === "customer" && id ? `Customer ${id}` : user;
}

export function stateBadge({ state }) {
  return state && h(`span.badge.${STATES[state][1]}`, {}, STATES[state][0]);
}

export function outcomeBadge({ outcome }) {
  const [name, tone, title] = OUTCOMES[outcome];
  return h(`span.badge.${tone}`, { title }, name);
}

export function ratingMark(rating) {
  const name = rating === "good" ? "Helpful" : "Not helpful";
  return rating && h(`span.rated.${rating === "good" ? "good" : "bad.against"}`, {}, icon("thumb"), name);
}
