// Each command: ask, send it, and say what came of it.
import { call, link, Problem, place } from "./api.js";
import { h } from "./dom.js";
import { button } from "./parts.js";

/** @typedef {import("./api.js").Answer} Answer */
/** @typedef {import("./dom.js").Child} Child */

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("confirm"));
const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));

/** @param {Answer[]} drift */
const driftList = (drift) =>
  h(
    "ul",
    { class: "drift" },
    ...drift.map(({ path, fields }) => h("li", {}, h("code", {}, path), " ", fields.join(", "))),
  );

/**
 * The dialog stays open while the command runs, and shows its problem.
 * @param {string} title @param {Child[]} body @param {string} verb @param {() => Promise<Answer>} send
 * @param {(problem: Answer) => void} [onDrift]
 */
function confirm(title, body, verb, send, onDrift) {
  const said = h("p", { role: "status" });
  const cancel = button("Cancel", () => dialog.close());
  const go = button(verb, run, "primary");
  async function run() {
    go.disabled = true;
    cancel.textContent = "Close";
    said.textContent = "Working…";
    try {
      report(await send());
    } catch (error) {
      if (error instanceof Problem && error.answer.drift?.length) return onDrift?.(error.answer);
      said.className = "warning";
      said.textContent =
        error instanceof Problem
          ? error.message
          : "The console does not answer. It may still be carried out.";
      go.disabled = false;
    }
  }
  dialog.replaceChildren(
    h("h2", { id: "confirm-title" }, title),
    ...body.map((part) => (typeof part === "string" ? h("p", {}, part) : part || "")),
    said,
    h("footer", {}, cancel, go),
  );
  if (!dialog.open) dialog.showModal();
  cancel.focus();
}

/** @param {Answer} outcome */
function report({ detail, url, overwrote }) {
  dialog.close();
  notice.replaceChildren(
    h(
      "div",
      {},
      h(
        "p",
        {},
        detail,
        " ",
        url && h("a", { href: url, rel: "noreferrer" }, "Open the pull request"),
      ),
      overwrote.length > 0 && h("p", {}, "It overwrote:"),
      overwrote.length > 0 && driftList(overwrote),
    ),
  );
  history.pushState(null, "", link({}));
  document.dispatchEvent(new Event("glasslog-done"));
  scrollTo(0, 0);
}

/** @param {string} commit */
export function revert(commit) {
  const sure = [
    "This adds a commit in your name that undoes it. Later edits to other fields and lines are kept.",
  ];
  confirm(
    `Revert ${commit.slice(0, 7)}?`,
    sure,
    "Revert",
    () => call("POST", "revert", { commit }),
    ({ drift }) =>
      confirm(
        "This has changed since",
        [
          "Reverting would overwrite these later edits. The new commit will name them.",
          driftList(drift),
        ],
        "Overwrite and revert",
        () => call("POST", "revert", { commit, force: true }),
      ),
  );
}

/** @param {number} version */
export function restore(version) {
  const what =
    "This adds a commit in your name in which the whole repository, private files included, is as it was then.";
  confirm(`Restore version ${version}?`, [what], "Restore", () =>
    call("POST", "restore", { version }),
  );
}

/** @param {number} version @param {string[]} hosts */
export function pin(version, hosts) {
  const picker = h(
    "select",
    { "aria-label": "What to pin" },
    h("option", { value: "" }, `All of ${place().site}`),
    ...hosts.map((host) => h("option", {}, host)),
  );
  const what =
    "It serves this version until you unpin it. While the whole site is pinned, nothing new is published.";
  confirm(`Pin to version ${version}?`, [what, hosts.length > 0 && picker], "Pin", () =>
    call("PUT", "pin", { version, host: picker.value }),
  );
}

/** @param {string | null} host */
export function unpin(host) {
  const what = host
    ? "It will serve what the rest of the site does."
    : "The branch's newest commit will go live.";
  confirm(`Unpin ${host ?? place().site}?`, [what], "Unpin", () => call("DELETE", "pin", { host }));
}

/** @param {{path?: string, commit?: string}} target */
export function withdraw({ path, commit }) {
  const what = path
    ? "Every version of this file, the live one too, leaves all public views and the store. It stays in git, and an edit publishes it anew."
    : "Its subject, author and trailers leave all public views and the store. They stay in git.";
  const keep = h("input", { type: "checkbox" });
  const choice = !!path && h("p", {}, h("label", {}, keep, " The live version is clean: keep it"));
  confirm(
    `Withdraw ${path ?? `the words of ${commit?.slice(0, 7)}`}?`,
    [what, choice, "This cannot be undone."],
    "Withdraw for good",
    () => call("POST", "withdraw", { path, commit, keep_live: keep.checked }),
  );
}
