// The three tabs: changes, runs and versions, each on a dated rail.
import { pin, restore } from "./actions.js";
import { call, link, place } from "./api.js";
import { h } from "./dom.js";
import { button, clock, counted, day, failure, operation, origins, value } from "./parts.js";
import { knownStatus } from "./status.js";

/** @typedef {import("./api.js").Answer} Answer */

/** @type {Record<string, {row: (each: Answer) => HTMLElement, ts: string, none: string}>} */
export const TABS = {
  changes: { row: changeCard, ts: "ts", none: "No change here." },
  runs: { row: runRow, ts: "started", none: "No agent has run yet." },
  versions: { row: versionRow, ts: "ts", none: "Nothing is published yet." },
};

/** @param {Answer} change */
function changeCard(change) {
  const { field, files } = change;
  const more = change.files_changed - files.length;
  const subject = h(
    "a",
    { class: "subject", dir: "auto", href: link({ change: change.commit }) },
    change.subject || "(no subject)",
  );
  return h(
    "li",
    { class: `entry card by-${change.source === "rollback" ? "rollback" : change.actor.kind}` },
    h("p", { class: "line" }, subject, clock(change.ts)),
    h(
      "ul",
      { class: "files" },
      ...files.map((/** @type {Answer} */ file) =>
        h("li", {}, operation(file), h("code", {}, file.path)),
      ),
      more > 0 && h("li", {}, `and ${more.toLocaleString("en")} more`),
    ),
    field &&
      h(
        "p",
        { class: "inline" },
        h("code", {}, field.name),
        " ",
        value(field.before, "del"),
        " → ",
        value(field.after, "ins"),
      ),
    origins(change),
  );
}

/** @param {Answer} run */
function runRow({ id, agent, started, ended, version }) {
  const seconds = ended - started;
  const length =
    seconds < 120 ? counted(seconds, "second") : counted(Math.round(seconds / 60), "minute");
  return h(
    "li",
    { class: "entry card by-agent" },
    h(
      "p",
      { class: "line" },
      h("a", { class: "subject", href: link({ run: id }) }, `Run ${id}, by `, h("bdi", {}, agent)),
      clock(started),
    ),
    h(
      "p",
      { class: "meta" },
      h("span", {}, version ? `started on version ${version}` : "started before the first version"),
      h("span", {}, ended === null ? "still running" : `took ${length}`),
    ),
  );
}

/** @param {Answer} version */
function versionRow({ number, commit, ts, summary, rewrote, pruned }) {
  const hosts = () =>
    (knownStatus()?.hosts ?? []).flatMap((/** @type {Answer} */ each) => each.host ?? []);
  return h(
    "li",
    { class: "entry card" },
    h(
      "p",
      { class: "line" },
      h("a", { class: "subject", href: link({ change: commit }) }, `Version ${number}`),
      clock(ts),
    ),
    h("p", { class: "summary" }, summary, rewrote && ". It rewrote history"),
    h(
      "p",
      { class: "actions" },
      button("Restore…", () => restore(number)),
      !pruned && button("Pin…", () => pin(number, hosts())),
    ),
  );
}

/** @param {string[]} categories */
function filters(categories) {
  const chosen = place().category ?? "";
  const chip = (/** @type {string} */ category) =>
    h(
      "a",
      { class: "button", href: link({ category }), "aria-current": category === chosen && "true" },
      category || "all",
    );
  return h("nav", { class: "chips", "aria-label": "Categories" }, ...["", ...categories].map(chip));
}

/** Fills the element with the list that the address names. @param {HTMLElement} into */
export function drawList(into) {
  const { tab, category } = place();
  const name = Object.hasOwn(TABS, tab) ? tab : "changes";
  const { row, ts, none } = TABS[name];
  const days = h("div");
  const end = h("div", { class: "older" }, "Loading…");
  into.replaceChildren(days, end);
  let lastDay = "";

  /** @param {string} [cursor] @returns {Promise<void>} */
  async function load(cursor) {
    end.replaceChildren("Loading…");
    try {
      const page = await call("GET", name, { cursor, category: name === "changes" && category });
      if (!cursor && page.categories) days.append(filters(page.categories));
      if (!cursor && page.stale)
        days.append(failure(new Error(`Newer commits may be missing. ${page.stale}`)));
      // One request looks only so far for a category.
      if (!page[name].length && page.next && end.isConnected) return await load(page.next);
      for (const each of page[name]) {
        if (day(each[ts]) !== lastDay) {
          lastDay = day(each[ts]);
          days.append(h("div", { class: "day" }, h("h2", {}, lastDay), h("ol", { class: "rail" })));
        }
        days.lastElementChild?.lastElementChild?.append(row(each));
      }
      end.replaceChildren(
        page.next
          ? button("Show older", () => load(page.next))
          : lastDay
            ? ""
            : h("p", { class: "empty" }, none),
      );
    } catch (error) {
      end.replaceChildren(
        failure(error),
        button("Try again", () => load(cursor)),
      );
    }
  }
  load();
}
