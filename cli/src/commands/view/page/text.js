// Reads IR text as the printer writes it: its tokens, its nesting and its functions.

/**
 * @typedef {"symbol" | "string" | "number" | "word" | "mark"} TokenKind
 * @typedef {{kind: TokenKind, text: string}} Token
 * @typedef {{name: string, start: number, end: number}} Func The lines from `start` up to `end`.
 * @typedef {{lines: string[], depths: number[], owners: string[], funcs: Func[]}} Program
 *   A line's owner is the name of its function, or empty.
 */

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?`;
const SYMBOL = String.raw`[%@$^](?:${STRING}|[\p{Alphabetic}\p{N}_.]+)(?:#\d+)?`;
const TOKEN = new RegExp(String.raw`(${SYMBOL})|(${STRING})|(-?\d(?:e-|[\w.])*)|(\w[\w.]*)|.`, "gsu");
const SYMBOLS = new RegExp(`${SYMBOL}|${STRING}`, "gsu");

/** As in the printer, so that the text stays linear. */
const DEEPEST = 32;

/**
 * @param {string} line
 * @returns {Token[]}
 */
export function tokenize(line) {
  return Array.from(line.matchAll(TOKEN), ([text, symbol, string, number, word]) => {
    const kind = symbol ? "symbol" : string ? "string" : number ? "number" : word ? "word" : "mark";
    return { kind, text };
  });
}

/**
 * A line's symbols, found more quickly than its tokens.
 * @param {string} line
 */
export const symbolsOf = (line) => (line.match(SYMBOLS) ?? []).filter((text) => !text.startsWith('"'));

/**
 * Where the word that says what a statement does is: after its results, if it has any.
 * @param {Token[]} tokens
 */
export function opIndex(tokens) {
  const start = tokens[0]?.text.startsWith("%") ? tokens.findIndex((token) => token.text === "=") : -1;
  return tokens.findIndex((token, at) => at > start && token.kind === "word");
}

/**
 * Whether the symbol at an index is defined there.
 * @param {Token[]} tokens
 * @param {number} at
 */
export function defines(tokens, at) {
  const [sigil, before] = [tokens[at].text[0], tokens[at - 2]?.text ?? ""];
  if (sigil === "%") return tokens[at + 1]?.text === ":";
  if (sigil === "^") return at === 0 || /^(if|switch|loop|scope)$/.test(before);
  return at === 2 && /^(func|var|spec|global|const|type|struct)$/.test(before);
}

/**
 * @param {string[]} lines without indentation
 * @returns {Program}
 */
export function outline(lines) {
  /** @type {Program} */
  const program = { lines, depths: [], owners: [], funcs: [] };
  /** @type {Func | undefined} */
  let func;
  let depth = 0;
  for (const [at, line] of lines.entries()) {
    if (line.startsWith("}")) depth -= 1;
    if (line === "") func = undefined;
    if (depth === 0 && line.startsWith("func ")) {
      func = { name: tokenize(line)[2].text, start: at, end: at };
      program.funcs.push(func);
    }
    const isClause = func && depth === 0 && /^(mode|defines|loc) /.test(line);
    program.depths.push(Math.min(DEEPEST, isClause ? 1 : line.startsWith("^") ? depth - 1 : depth));
    program.owners.push(func?.name ?? "");
    if (func) func.end = at + 1;
    if (line.endsWith("{")) depth += 1;
  }
  return program;
}

/** @param {Program} program */
export function indented({ lines, depths }) {
  return lines.map((line, at) => `${"  ".repeat(depths[at])}${line}\n`).join("");
}
