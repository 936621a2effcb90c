// Small pieces of markup that the lists and the drawer share.
import { link } from "./api.js";
import { h } from "./dom.js";

/** @typedef {import("./api.js").Answer} Answer */

const DAY = new Intl.DateTimeFormat("en", { dateStyle: "full" });
const CLOCK = new Intl.DateTimeFormat("en", { timeStyle: "short" });
const MOMENT = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });
/** @type {Record<string, string>} */
const KINDS = { agent: "Agent", assisted: "Assisted", human: "Person", system: "System" };

/** A commit may claim any time. @param {number} ts */
const dateOf = (ts) => new Date(Math.min(Math.max(ts, 0), 253_402_214_400) * 1000);

/** @param {number} ts */
export const day = (ts) => DAY.format(dateOf(ts));

/** @param {number} ts */
export const clock = (ts, format = CLOCK) =>
  h("time", { datetime: dateOf(ts).toISOString() }, format.format(dateOf(ts)));

/** @param {number} ts */
export const moment = (ts) => clock(ts, MOMENT);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {unknown} error */
export const failure = (error) =>
  h("p", { class: "warning" }, error instanceof Error ? error.message : "That failed.");

/** @param {string} label @param {() => unknown} act */
export function button(label, act, className = "") {
  const element = h("button", { type: "button", class: className }, label);
  element.addEventListener("click", act);
  return element;
}

/** @param {string | null} text @param {"del" | "ins"} tag */
export const value = (text, tag) =>
  text === null ? h("span", { class: "unset" }, "not set") : h(tag, { dir: "auto" }, text || '""');

/** @param {Answer} file */
export const operation = (file) =>
  h("span", { class: `operation ${file.operation}` }, file.operation);

/** Who made a change, how it came, and what it links to. @param {Answer} change */
export function origins(change) {
  const { actor, reverts, run } = change;
  const who = actor.kind === "assisted" ? `${change.author} with ${actor.name}` : actor.name;
  const isClaimed = actor.kind === "agent" && actor.basis !== "pusher";
  return h(
    "p",
    { class: "meta" },
    h(
      "span",
      { class: "why" },
      h("span", { class: "source" }, KINDS[actor.kind], isClaimed && ", claimed"),
      " ",
      h("bdi", { class: "who" }, who),
    ),
    h("span", {}, change.source),
    reverts && h("a", { href: link({ change: reverts }) }, `undoes ${reverts.slice(0, 7)}`),
    run && h("a", { href: link({ run }) }, `run ${run}`),
    h("span", {}, change.version ? `version ${change.version}` : "in no version"),
    change.withdrawn && h("span", {}, "words withdrawn"),
    h(
      change.url ? "a" : "span",
      { class: "sha", href: change.url, rel: "noreferrer" },
      change.commit.slice(0, 7),
    ),
  );
}
