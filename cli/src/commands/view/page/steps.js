// The program after each step, and its lines set against those of the step before.

import { outline } from "./text.js";

/**
 * @typedef {import("./text.js").Program} Program
 * @typedef {import("./values.js").Replacement} Replacement
 * @typedef {[start: number, removed: number, added: string[]]} Hunk `start` counts in the earlier text.
 * @typedef {{name: string, ms: number | null, ops: number, hunks: Hunk[], replacements: Replacement[]}} Step
 * @typedef {object} Row
 * @property {string} text
 * @property {number} depth
 * @property {string} owner
 * @property {number} line Its index in the later text; for a removed row, that of the next line there.
 * @property {"" | "added" | "removed"} mark
 * @property {string} [twin] The other version of a line that was altered.
 */

export class Steps {
  /** @param {Step[]} all */
  constructor(all) {
    this.all = all;
    /** @type {Program[]} */
    this.programs = [];
  }

  /** @param {number} index */
  program(index) {
    while (this.programs.length <= index) {
      const last = this.programs.at(-1) ?? outline([]);
      const { hunks } = this.all[this.programs.length];
      this.programs.push(hunks.length > 0 ? outline(patched(last.lines, hunks)) : last);
    }
    return this.programs[index];
  }

  /**
   * All lines after a step, with those that it removed among them. The first step has changed nothing.
   * @param {number} index
   */
  rows(index) {
    const [before, after] = [this.program(Math.max(index - 1, 0)), this.program(index)];
    /** @type {Row[]} */
    const rows = [];
    let [line, growth] = [0, 0];
    /** @type {(from: Program, at: number, mark: Row["mark"]) => Row} */
    const row = (from, at, mark) => ({
      text: from.lines[at],
      depth: from.depths[at],
      owner: from.owners[at],
      line,
      mark,
    });
    /** @type {(end: number, mark: Row["mark"]) => void} */
    const upTo = (end, mark) => {
      for (; line < end; line += 1) rows.push(row(after, line, mark));
    };
    for (const [start, removed, added] of index > 0 ? this.all[index].hunks : []) {
      upTo(start + growth, "");
      const first = rows.length;
      for (let at = start; at < start + removed; at += 1) rows.push(row(before, at, "removed"));
      upTo(line + added.length, "added");
      pairUp(rows.slice(first, first + removed), rows.slice(first + removed));
      growth += added.length - removed;
    }
    upTo(after.lines.length, "");
    return rows;
  }
}

/**
 * @param {string[]} lines
 * @param {Hunk[]} hunks
 */
function patched(lines, hunks) {
  const parts = [];
  let kept = 0;
  for (const [start, removed, added] of hunks) {
    parts.push(lines.slice(kept, start), added);
    kept = start + removed;
  }
  return [...parts, lines.slice(kept)].flat();
}

/**
 * Makes twins of the lines of a hunk that define the same value or, in order, start with the same word.
 * @param {Row[]} removed
 * @param {Row[]} added
 */
function pairUp(removed, added) {
  /** @param {Row} row */
  const head = (row) => row.text.split(" ", 1)[0];
  const waiting = Map.groupBy(removed.toReversed(), head);
  for (const row of added) {
    const old = waiting.get(head(row))?.pop();
    if (old) [old.twin, row.twin] = [row.text, old.text];
  }
}
