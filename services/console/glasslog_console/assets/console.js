// Draws what the address names.
import { call, link, place, sitePicker } from "./api.js";
import { h } from "./dom.js";
import { drawDrawer } from "./drawer.js";
import { drawList, TABS } from "./lists.js";
import { failure } from "./parts.js";
import { drawStatus } from "./status.js";

const STATUS_MS = 10_000;
/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
let drawn = "";

function draw() {
  const { site, tab, category } = place();
  const wanted = JSON.stringify([site, tab, category]);
  drawDrawer();
  if (wanted === drawn) return;
  drawn = wanted;
  sitePicker.value = site;
  find("h1").textContent = sitePicker.value;
  const tabs = Object.keys(TABS).map((name) =>
    h(
      "a",
      { href: link({ tab: name }), "aria-current": name === tab && "page" },
      name[0].toUpperCase() + name.slice(1),
    ),
  );
  find(".tabs").replaceChildren(...tabs);
  drawList(find("#list"));
  drawStatus(find("#status"));
}

/** @param {Event} event */
async function ask(event) {
  event.preventDefault();
  const into = find("#answer");
  into.replaceChildren(h("p", { class: "empty" }, "Asking…"));
  try {
    const question = /** @type {HTMLInputElement} */ (find("#question")).value;
    const { answer, source, versions, note } = await call("POST", "ask", { question });
    const basis =
      source === "model" ? `Written by a model, from version ${versions.join(", ")}.` : note;
    into.replaceChildren(
      h("div", { class: "panel" }, h("p", { dir: "auto" }, answer), basis && h("small", {}, basis)),
    );
  } catch (error) {
    into.replaceChildren(failure(error));
  }
}

addEventListener("hashchange", draw);
document.addEventListener("glasslog-done", () => {
  drawn = "";
  draw();
});
sitePicker.addEventListener("change", () => {
  for (const stale of ["#notice", "#answer", "#status"]) find(stale).replaceChildren();
  location.hash = link({ site: sitePicker.value, category: "" });
});
find("#ask").addEventListener("submit", ask);
setInterval(() => document.hidden || drawStatus(find("#status")), STATUS_MS);
// A one-time code has no more use.
history.replaceState(null, "", `/${location.hash}`);
draw();
