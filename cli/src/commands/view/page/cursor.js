// What a pointer does in the text, for the keyboard: choosing a line, and a symbol in it.

import { symbolsOf } from "./text.js";

/** @typedef {import("./code.js").Code} CodePane */

/**
 * The row that was last gone to, if it is still on the screen.
 * @param {CodePane} code
 */
const currentRow = (code) => code.rowsOnScreen().find((row) => row === code.focus.start);

/**
 * Goes to the next or previous row, and starts at the top of the screen.
 * @param {CodePane} code
 * @param {1 | -1} direction
 */
export function moveCursor(code, direction) {
  const from = currentRow(code);
  const row = from === undefined ? (code.rowsOnScreen()[0] ?? 0) : from + direction;
  if (code.rows[row]) code.goTo(row);
}

/**
 * Lights the symbol of the current row that follows or precedes the lit one.
 * @param {CodePane} code
 * @param {1 | -1} direction
 */
export function lightNextSymbol(code, direction) {
  if (currentRow(code) === undefined) moveCursor(code, 1);
  const row = code.rows[code.focus.start];
  const symbols = [...new Set(symbolsOf(row?.text ?? ""))];
  if (symbols.length === 0) return;
  if (direction < 0) symbols.reverse();
  const lit = code.mentions(row).length > 0 ? symbols.indexOf(code.light?.text ?? "") : -1;
  code.clicked(row, symbols[(lit + 1) % symbols.length]);
  code.revealLit();
}
