// The program's text. Only the rows near the screen are in the document, so its length costs nothing.

import { byId, clipped, counted, element, fill, html } from "./dom.js";
import { defines, opIndex, symbolsOf, tokenize } from "./text.js";

/**
 * @typedef {import("./steps.js").Row} CodeRow
 * @typedef {{start: number, end: number, isFold: boolean}} Entry One row, or a fold of several.
 * @typedef {object} Light What to light up.
 * @property {string} text What was typed, or the symbol that was chosen.
 * @property {(owner: string, symbol: string) => boolean} [has] Whether a function's symbol is lit, unless text is.
 */

/** As in the style sheet. */
const ROW_HEIGHT = 20;
const CONTEXT_ROWS = 3;
/** Rows drawn beyond the screen, so that scrolling seldom draws and a selection survives it. */
const SPARE_ROWS = 60;
const LONGEST_LINE = 2000;
const KEYWORD =
  /^(func|if|else|switch|case|default|loop|continuing|scope|exit|continue|fallthrough|repeat(_if|_unless)?|return|br|brcond|br_table)$/;
const TYPE = /^([iuf]\d+|bool|void|vec\d+|mat\dx\d|array|ptr|image|sampler|sampled_image)$/;
/** @type {Record<string, string>} */
const SIGILS = { "%": "symbol", "@": "symbol global", $: "symbol type", "^": "symbol label" };

export class Code {
  frame = byId("code");
  /** @type {CodeRow[]} */
  rows = [];
  /** @type {boolean[]} For each row, whether it is outside the folds. */
  isOpen = [];
  /** @type {Entry[]} */
  entries = [];
  /** The entries that are in the document. */
  drawn = { start: 0, end: 0 };
  /** @type {Light | undefined} */
  light;
  /** @type {number[]} The rows that have what is lit. */
  hits = [];
  /** The rows that were last gone to. */
  focus = { start: -1, end: -1 };

  /**
   * @param {() => void} scrolled
   * @param {(row: CodeRow, symbol: string | undefined) => void} clicked
   */
  constructor(scrolled, clicked) {
    this.clicked = clicked;
    const update = () => {
      const { start, end } = this.onScreen();
      if (start < this.drawn.start || end > this.drawn.end) this.draw();
      scrolled();
    };
    this.frame.addEventListener("scroll", update);
    new ResizeObserver(update).observe(this.frame);
    byId("ruler").addEventListener("click", ({ offsetY }) => {
      this.frame.scrollTop =
        (offsetY / byId("ruler").clientHeight) * this.frame.scrollHeight - this.frame.clientHeight / 2;
    });
  }

  /**
   * @param {CodeRow[]} rows
   * @param {boolean} folds Whether to fold what is far from any change.
   */
  show(rows, folds) {
    [this.rows, this.isOpen, this.focus] = [rows, rows.map(() => !folds), { start: -1, end: -1 }];
    const changed = new Set(rows.filter((row) => row.mark).map((row) => row.owner));
    for (const [at, row] of rows.entries()) {
      if (row.mark) this.open(at - CONTEXT_ROWS, at + CONTEXT_ROWS + 1);
      if (row.text.startsWith("func ") && changed.has(row.owner)) this.open(at, at + 1);
    }
    const widest = rows.reduce((most, row) => Math.max(most, 2 * row.depth + row.text.length), 0);
    byId("sheet").style.width = `${Math.min(widest, LONGEST_LINE + 80) + 12}ch`;
    this.lightUp(this.light);
  }

  /** @param {Light | undefined} light */
  lightUp(light) {
    this.light = light;
    this.hits = [...this.rows.keys()].filter((at) => this.mentions(this.rows[at]).length > 0);
    this.layOut();
  }

  /**
   * Each time that a row has what is lit, and whether it is defined there.
   * @param {CodeRow} row
   */
  mentions({ text, owner }) {
    const { has, text: wanted } = this.light ?? {};
    if (!has) return wanted && text.includes(wanted) ? [{ symbol: wanted, isDefinition: false }] : [];
    if (!symbolsOf(text).some((symbol) => has(owner, symbol))) return [];
    const tokens = tokenize(text);
    return tokens.flatMap(({ kind, text: symbol }, at) =>
      kind === "symbol" && has(owner, symbol) ? [{ symbol, isDefinition: defines(tokens, at) }] : [],
    );
  }

  /**
   * Unfolds some rows, marks them, and scrolls to them unless the first is well in sight.
   * @param {number} start
   * @param {number} end
   */
  goTo(start, end = start + 1) {
    this.focus = { start, end };
    this.open(start - CONTEXT_ROWS, end + CONTEXT_ROWS);
    this.layOut();
    const [below, { clientHeight }] = [this.below(start), this.frame];
    if (below < 0 || below > 0.8 * clientHeight) this.scrollTo(start, clientHeight / 4);
    this.revealLit();
  }

  /** Scrolls sideways to what is lit in the row that was last gone to, or else back to the start of the lines. */
  revealLit() {
    const lit = this.frame.querySelector(".focused .lit");
    if (lit) lit.scrollIntoView({ block: "nearest", inline: "nearest" });
    else this.frame.scrollLeft = 0;
  }

  /** @param {1 | -1} direction */
  scrollSideways(direction) {
    this.frame.scrollLeft += (direction * this.frame.clientWidth) / 3;
  }

  /**
   * Goes to the next or previous of some rows, from the one last gone to if that is on the screen.
   * @param {number[]} rows in order
   * @param {1 | -1} direction
   */
  goToNext(rows, direction) {
    const shown = this.rowsOnScreen();
    const from = shown.includes(this.focus.start) ? this.focus.start : (shown[0] ?? 0) - 0.5;
    const next =
      direction > 0
        ? (rows.find((row) => row > from) ?? rows[0])
        : (rows.findLast((row) => row < from) ?? rows.at(-1));
    if (next !== undefined) this.goTo(next);
  }

  /**
   * @param {number} row
   * @param {number} below How far from the top of the screen to put it.
   */
  scrollTo(row, below) {
    this.frame.scrollTop = this.entryOf(row) * ROW_HEIGHT - below;
    this.draw();
  }

  /**
   * How far a row is from the top of the screen.
   * @param {number} row
   */
  below(row) {
    return this.entryOf(row) * ROW_HEIGHT - this.frame.scrollTop;
  }

  rowsOnScreen() {
    const { start, end } = this.onScreen();
    return this.entries.slice(start, end).flatMap((entry) => (entry.isFold ? [] : [entry.start]));
  }

  onScreen() {
    const { scrollTop, clientHeight } = this.frame;
    const end = Math.min(this.entries.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT));
    return { start: Math.floor(scrollTop / ROW_HEIGHT), end };
  }

  /** @param {number} row */
  entryOf(row) {
    return this.entries.findIndex((entry) => row < entry.end);
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  open(start, end) {
    this.isOpen.fill(true, Math.max(start, 0), end);
  }

  layOut() {
    this.entries = [];
    for (let start = 0, end = 1; start < this.rows.length; start = end, end += 1) {
      while (!this.isOpen[start] && this.isOpen[end] === false) end += 1;
      this.entries.push({ start, end, isFold: end - start > 1 });
    }
    byId("sheet").style.height = `${this.entries.length * ROW_HEIGHT}px`;
    this.draw();
    this.drawRuler();
  }

  draw() {
    const { start, end } = this.onScreen();
    this.drawn = { start: Math.max(0, start - SPARE_ROWS), end: end + SPARE_ROWS };
    const entries = this.entries.slice(this.drawn.start, this.drawn.end);
    byId("rows").style.translate = `0 ${this.drawn.start * ROW_HEIGHT}px`;
    fill(
      byId("rows"),
      entries.map((entry) => (entry.isFold ? this.foldElement(entry) : this.rowElement(entry.start))),
    );
  }

  /** Shows where in the whole text the changes are, and what is lit. */
  drawRuler() {
    const canvas = element("ruler", HTMLCanvasElement);
    const [pen, hits] = [canvas.getContext("2d"), new Set(this.hits)];
    if (!pen) return;
    const pitch = canvas.height / Math.max(this.entries.length, this.frame.clientHeight / ROW_HEIGHT);
    pen.clearRect(0, 0, canvas.width, canvas.height);
    for (const [at, { start, isFold }] of this.entries.entries()) {
      const { mark } = this.rows[start];
      pen.fillStyle = mark === "added" ? "#2da44e" : "#e5534b";
      if (mark) pen.fillRect(mark === "added" ? 3 : 0, at * pitch, 3, Math.max(pitch, 1));
      pen.fillStyle = "#d4a72c";
      if (!isFold && hits.has(start)) pen.fillRect(6, at * pitch, 4, Math.max(pitch, 4));
    }
  }

  /** @param {Entry} entry */
  foldElement({ start, end }) {
    const hits = this.hits.filter((row) => start <= row && row < end).length;
    const fold = html("div", "row fold", `⋯ ${counted(end - start, "unchanged line")} `);
    if (this.light && hits > 0)
      fold.append(html("span", "lit", `${counted(hits, "line")} with ${clipped(this.light.text, 40)}`));
    fold.addEventListener("click", () => {
      this.open(start, end);
      this.layOut();
    });
    return fold;
  }

  /** @param {number} index */
  rowElement(index) {
    const row = this.rows[index];
    const [tokens, light] = [
      tokenize(row.text.slice(0, LONGEST_LINE)),
      this.mentions(row).length > 0 ? this.light : undefined,
    ];
    const twin =
      row.twin === undefined
        ? undefined
        : new Set(tokenize(row.twin.slice(0, LONGEST_LINE)).map((token) => token.text));
    const [op, isAside] = [opIndex(tokens), /^(loc|record) /.test(row.text)];
    const found = light && !light.has ? row.text.indexOf(light.text) : Number.NaN;
    let offset = 0;
    const parts = tokens.map((token, at) => {
      const part = html("span", tokenClass(token, at === op), token.text);
      const isFound = light && offset < found + light.text.length && found < offset + token.text.length;
      offset += token.text.length;
      if (isAside) part.classList.add("aside");
      if (twin && token.kind !== "mark" && !twin.has(token.text)) part.classList.add("differs");
      if (isFound || (token.kind === "symbol" && light?.has?.(row.owner, token.text)))
        part.classList.add("lit");
      if (token.kind === "symbol" && defines(tokens, at)) part.classList.add("definition");
      return part.className ? part : token.text;
    });
    const hidden = row.text.length - LONGEST_LINE;
    if (hidden > 0) parts.push(html("span", "aside", ` … ${counted(hidden, "more character")}`));
    const made = html("div", `row ${row.mark}`, "  ".repeat(row.depth), ...parts);
    made.classList.toggle("focused", this.focus.start <= index && index < this.focus.end);
    made.dataset.number = row.mark === "removed" ? "" : String(row.line + 1);
    made.addEventListener("click", ({ target }) => {
      // Dragging over text selects it, and drawing again would undo that.
      if (getSelection()?.isCollapsed === false) return;
      this.focus = { start: index, end: index + 1 };
      this.clicked(
        row,
        target instanceof Element && target.matches(".symbol") ? target.textContent : undefined,
      );
    });
    return made;
  }
}

/**
 * @param {import("./text.js").Token} token
 * @param {boolean} isOp
 */
function tokenClass({ kind, text }, isOp) {
  if (kind === "symbol") return SIGILS[text[0]];
  if (kind !== "word") return kind === "mark" ? "" : kind;
  return KEYWORD.test(text) ? "keyword" : TYPE.test(text) ? "type" : isOp ? "op" : "";
}
