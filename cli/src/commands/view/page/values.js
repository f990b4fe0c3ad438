// Follows a value from pass to pass: through its copies, and on to what replaces it.

/**
 * A family is a value and its copies. One that a pass replaces has another family, or a text, as its successor.
 * @typedef {[family: number, successor: number | string]} Replacement
 * @typedef {Record<string, Record<string, number>>} Symbols For each function, the family of each symbol.
 */

export class Values {
  /**
   * @param {Symbols} symbols
   * @param {import("./steps.js").Step[]} steps
   */
  constructor(symbols, steps) {
    this.symbols = symbols;
    this.steps = steps;
  }

  /**
   * @param {string} owner
   * @param {string} symbol
   * @returns {number | undefined}
   */
  family(owner, symbol) {
    return this.symbols[owner]?.[symbol];
  }

  /**
   * What a family has become, from one step up to another: itself and its successors.
   * @param {number} family
   * @param {number} first
   * @param {number} last
   */
  descendants(family, first, last) {
    /** @type {Set<number | string>} */
    const all = new Set([family]);
    for (const step of this.steps.slice(first, last + 1)) {
      // A successor is final, so one that the same step replaces elsewhere leads no further.
      const successors = step.replacements.filter(([old]) => all.has(old)).map(([, successor]) => successor);
      for (const successor of successors) all.add(successor);
    }
    return all;
  }
}
