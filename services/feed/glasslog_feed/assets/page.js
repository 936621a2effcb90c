// What /_history adds to the widget.
import { refreshTimes } from "./time.js";
import "./widget.js";

refreshTimes(document);
setInterval(() => refreshTimes(document), 1000);

// So that a filtered view can be shared and reloaded.
document.addEventListener("glasslog-filter", ({ target }) => {
  const query = new URLSearchParams();
  for (const name of ["path", "actor", "tag"]) {
    const value = /** @type {Element} */ (target).getAttribute(name);
    if (value) query.set(name, value);
  }
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
});
