import { Component } from "./component.js";
import { h } from "./dom.js";
import { changes } from "./poller.js";
import { now, url } from "./server.js";
import { time } from "./time.js";

/** `<glasslog-ticker>`: the newest public change, in one line. */
export class Ticker extends Component {
  /** @param {AbortSignal} until */
  start(until) {
    changes.listen(() => this.#render(), until);
  }

  #render() {
    const change = changes.latest?.changes.find(({ actor }) => actor);
    const isWorking = !changes.failures && changes.latest?.agent?.running;
    if (!change) {
      const text = changes.failures ? "Cannot reach the server." : "No change to show yet.";
      this.draw(text, () => [h("p", { class: "ticker" }, text)]);
      return;
    }
    this.draw([change, isWorking], () => [
      h(
        "a",
        { class: "ticker", href: url("/_history"), "data-key": "ticker" },
        h("span", { class: isWorking ? "lamp here" : "lamp" }),
        h(
          "bdi",
          { class: "who" },
          change.actor?.kind === "agent" ? change.actor.name : change.author,
        ),
        h("bdi", { class: "subject" }, change.msg),
        time(Math.min(change.ts, now())),
      ),
    ]);
  }
}
