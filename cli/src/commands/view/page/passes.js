// The list of passes, each with the size after it, and its time if that was asked for.

import { byId, counted, element, figure, fill, html } from "./dom.js";

export class Passes {
  list = byId("passes");
  showsIdle = element("show-idle", HTMLInputElement);

  /**
   * @param {import("./steps.js").Step[]} steps
   * @param {(index: number) => void} choose
   */
  constructor(steps, choose) {
    this.steps = steps;
    const largest = Math.max(1, ...steps.map((step) => step.ops));
    this.buttons = steps.map(({ name, ms, ops, hunks }, index) => {
      const growth = index > 0 ? ops - steps[index - 1].ops : 0;
      const button = html(
        "button",
        hunks.length > 0 ? "pass" : "pass idle",
        html("span", "", name),
        html("span", "", figure(ops)),
        html(
          "span",
          growth < 0 ? "fewer" : "more",
          growth === 0 ? "" : `${growth < 0 ? "−" : "+"}${figure(Math.abs(growth))}`,
        ),
        html("span", "time quiet", ms === null ? "" : milliseconds(ms)),
      );
      button.title = `${name}: ${counted(ops, "op")} after it`;
      button.style.setProperty("--size", String(ops / largest));
      button.addEventListener("click", () => choose(index));
      return button;
    });
    fill(this.list, this.buttons);
    const idle = steps.filter((step) => step.hunks.length === 0).length;
    byId("idle").textContent = `Show ${idle} ${idle === 1 ? "pass" : "passes"} that changed nothing`;
    document.body.classList.toggle("timed", steps[0].ms !== null);
    const filter = () => this.list.classList.toggle("hides-idle", !this.showsIdle.checked);
    this.showsIdle.addEventListener("change", filter);
    filter();
  }

  /** @param {number} index */
  mark(index) {
    for (const [at, button] of this.buttons.entries()) button.ariaCurrent = String(at === index);
    if (this.list.contains(document.activeElement)) this.buttons[index].focus();
    this.buttons[index].scrollIntoView({ block: "nearest" });
  }

  /**
   * The next or previous step in the list, or this one at its end.
   * @param {number} index
   * @param {1 | -1} direction
   */
  beside(index, direction) {
    let next = index + direction;
    while (!this.showsIdle.checked && this.steps[next]?.hunks.length === 0) next += direction;
    return this.steps[next] ? next : index;
  }
}

/** @param {number} ms */
export const milliseconds = (ms) => ms.toFixed(ms < 10 ? 2 : ms < 100 ? 1 : 0);
