// The panel that says how the site stands.
import { unpin } from "./actions.js";
import { call, place } from "./api.js";
import { h } from "./dom.js";
import { button, counted, failure, moment } from "./parts.js";

/** @typedef {import("./api.js").Answer} Answer */

const MOST_HELD_SHOWN = 200;
/** @type {Answer | undefined} */
let known;

export const knownStatus = () => known;

/** @param {Answer} serving */
function hostRow({ host, version, pinned, ahead }) {
  return h(
    "li",
    {},
    h(
      "p",
      { class: "line" },
      h("b", {}, host ?? "The site"),
      h("span", {}, `version ${version}`, pinned && ", pinned"),
    ),
    (pinned || ahead > 0) &&
      h(
        "p",
        { class: "line" },
        h("span", {}, ahead > 0 && `The branch is ${counted(ahead, "commit")} ahead.`),
        pinned &&
          h(
            "span",
            { class: "actions" },
            button("Unpin…", () => unpin(host)),
          ),
      ),
  );
}

/** @param {Answer[]} held @param {boolean} isOpen */
function heldBack(held, isOpen) {
  const rows = held
    .slice(0, MOST_HELD_SHOWN)
    .map(({ path, reason }) => h("li", {}, h("code", {}, path), h("br"), reason));
  const more = held.length > rows.length && h("li", {}, "For the rest, run glasslog status.");
  return h(
    "details",
    { open: isOpen },
    h("summary", {}, `${counted(held.length, "path")} held back`),
    h("ul", { class: "held" }, ...rows, more),
  );
}

/** @param {HTMLElement} into */
export async function drawStatus(into) {
  try {
    const status = await call("GET", "status");
    if (
      status.site !== place().site ||
      (JSON.stringify(status) === JSON.stringify(known) && into.querySelector(".panel"))
    )
      return;
    known = status;
    const { last_delivery: delivery, last_sync: sync, held } = status;
    const lamp = sync?.error ? "unreachable" : status.hosts[0].pinned ? "pinned" : "well";
    const title = status.version
      ? `Version ${status.version} is ${status.hosts[0].pinned ? "pinned" : "live"}`
      : "Nothing is live yet";
    /** @param {string} label @param {number | undefined} ts */
    const last = (label, ts) =>
      h("p", { class: "line" }, label, ts ? moment(ts) : h("span", {}, "none known"));
    into.replaceChildren(
      h(
        "div",
        { class: "panel" },
        h(
          "p",
          { class: "state" },
          h("span", { class: `lamp ${lamp}` }),
          h("b", {}, title),
          status.url && h("a", { class: "button", href: status.url }, "Open the site"),
        ),
        sync?.error && h("p", { class: "failed" }, sync.error),
        h("ul", { class: "hosts" }, ...status.hosts.map(hostRow)),
        h("div", {}, last("Last delivery", delivery?.received), last("Last sync", sync?.at)),
        held.length > 0 && heldBack(held, !!into.querySelector("details[open]")),
      ),
    );
  } catch (error) {
    into.replaceChildren(failure(error));
  }
}
