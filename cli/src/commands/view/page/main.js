// Ties the panes together: which step and function are shown, what is lit, and the keys.

import { Code } from "./code.js";
import { lightNextSymbol, moveCursor } from "./cursor.js";
import { byId, clipped, counted, element, figure, fill } from "./dom.js";
import { flowOf } from "./flow.js";
import { milliseconds, Passes } from "./passes.js";
import { Picture } from "./picture.js";
import { Steps } from "./steps.js";
import { indented, tokenize } from "./text.js";
import { Values } from "./values.js";

/**
 * @typedef {import("./values.js").Symbols} Symbols
 * @typedef {{step: string, error: string}} Refusal
 * @typedef {import("./steps.js").Step} Step
 * @type {{name: string, failure: Refusal | null, steps: Step[], symbols: Symbols, variables: number[]}}
 */
const data = JSON.parse(byId("data").textContent);
const HINT = "Click a value, or j k v, to light it up · ← → passes · n p changes · h l sideways";

const steps = new Steps(data.steps);
const values = new Values(data.symbols, data.steps);
/** @type {{family: number, since: number} | undefined} The value that is lit, and the first step that may replace it. */
let followed;
const [finder, chooser] = [element("find", HTMLInputElement), element("functions", HTMLSelectElement)];
const modeButtons = [...byId("modes").querySelectorAll("button")];
/** `rows` are the step's, those that the mode hides too. */
const shown = { step: 0, rows: steps.rows(0), mode: "changes", func: "" };

const passes = new Passes(data.steps, showStep);
const picture = new Picture((first, last) => {
  code.goTo(rowOfLine(first), rowOfLine(last) + 1);
  followCode();
});
const code = new Code(followCode, (row, symbol) => {
  const isLit = code.light?.text === symbol && code.mentions(row).length > 0;
  finder.value = "";
  if (symbol && !isLit) lightSymbol(row, symbol);
  else lightUp(undefined);
  if (row.owner && row.owner !== shown.func) showFunction(row.owner);
});

/** @param {number} line */
function rowOfLine(line) {
  return code.rows.findIndex((row) => row.line === line && row.mark !== "removed");
}

/** The first row of each change. */
function changes() {
  return [...code.rows.keys()].filter((at) => code.rows[at].mark && !code.rows[at - 1]?.mark);
}

/** @param {number} index */
function showStep(index) {
  const place = placeOnScreen();
  [shown.step, shown.rows] = [index, steps.rows(index)];
  const [{ rows }, { funcs, lines }] = [shown, steps.program(index)];
  const [added, removed] = ["added", "removed"].map((mark) => rows.filter((row) => row.mark === mark).length);
  const folds = shown.mode === "changes" && added + removed > 0;
  if (code.light && followed) code.light.has = isFollowed(followed);
  code.show(shown.mode === "result" ? rows.filter((row) => row.mark !== "removed") : rows, folds);

  passes.mark(index);
  byId("step").textContent =
    data.steps[index].name + (index > 0 && added + removed === 0 ? " changed nothing" : "");
  byId("added").textContent = added > 0 ? `+${counted(added, "line")}` : "";
  byId("removed").textContent = removed > 0 ? `−${counted(removed, "line")}` : "";
  for (const id of ["previous-change", "next-change"])
    byId(id).toggleAttribute("disabled", changes().length === 0);
  for (const button of modeButtons) button.ariaPressed = String(button.value === shown.mode);
  describeLight();

  // The whole text stays where the reader was. Folded text has nothing but changes, so it starts at the top.
  const stay = folds ? undefined : place.map(rowAt).find((found) => found.row >= 0);
  code.scrollTo(stay?.row ?? 0, stay?.below ?? 0);
  const entry = tokenize(lines.find((line) => line.startsWith("entry ")) ?? "").find(
    (token) => token.kind === "symbol",
  );
  const onScreen = code.rowsOnScreen();
  const other = [shown.func, entry?.text, funcs[0]?.name].find((name) =>
    funcs.some((it) => it.name === name),
  );
  showFunction(
    functionOf(onScreen.filter((at) => code.rows[at].mark)) ?? functionOf(onScreen) ?? other ?? "",
  );
  history.replaceState(null, "", `#${index}`);
}

/** The definitions on the screen, which can be found again in another step. */
function placeOnScreen() {
  const rows = code.rowsOnScreen().map((at) => ({ row: code.rows[at], below: code.below(at) }));
  return rows.filter(({ row }) => /^(%|func |var )/.test(row.text));
}

/** @param {{row: import("./steps.js").Row, below: number}} place */
function rowAt({ row: { text, owner }, below }) {
  const start = text.slice(0, text.indexOf(":") + 1 || undefined);
  return { row: code.rows.findIndex((row) => row.owner === owner && row.text.startsWith(start)), below };
}

/** @param {string} name */
function showFunction(name) {
  const { lines, funcs } = steps.program(shown.step);
  const func = funcs.find((func) => func.name === name);
  // A function that this step removed still has rows, and nothing to draw.
  const names = [...funcs.map((func) => func.name), ...(func || !name ? [] : [name])];
  fill(
    chooser,
    names.map((name) => new Option(clipped(name, 80), name)),
  );
  [shown.func, chooser.value] = [name, name];
  if (!func) return picture.explain(name ? "This pass removed the function." : "There is no code to draw.");
  const changed = shown.rows.filter((row) => row.mark && row.owner === name);
  picture.draw(flowOf(lines, func), new Set(changed.map((row) => row.line)));
  picture.follow(linesOnScreen());
}

function linesOnScreen() {
  return code
    .rowsOnScreen()
    .flatMap((at) => (code.rows[at].owner === shown.func ? [code.rows[at].line] : []));
}

/**
 * The function that some rows show: the one in the picture if it is among them, else one that still exists.
 * @param {number[]} among
 */
function functionOf(among) {
  const rows = among.map((at) => code.rows[at]).filter((row) => row.owner);
  const isShown = rows.some((row) => row.owner === shown.func);
  const { funcs } = steps.program(shown.step);
  return isShown
    ? shown.func
    : (rows.find((row) => funcs.some((it) => it.name === row.owner)) ?? rows[0])?.owner;
}

function followCode() {
  const name = functionOf(code.rowsOnScreen()) ?? shown.func;
  if (name === shown.func) picture.follow(linesOnScreen());
  else showFunction(name);
}

/**
 * @param {import("./code.js").Light | undefined} light
 * @param {typeof followed} [value]
 */
function lightUp(light, value) {
  followed = value;
  code.lightUp(light);
  describeLight();
}

/**
 * @param {import("./steps.js").Row} row
 * @param {string} text
 */
function lightSymbol(row, text) {
  const family = values.family(row.owner, text);
  // A removed line is of the program before this step.
  const value =
    family === undefined ? undefined : { family, since: shown.step + Number(row.mark !== "removed") };
  /** @type {(owner: string, symbol: string) => boolean} */
  const isSame = (owner, symbol) => symbol === text && (owner === row.owner || !text.startsWith("^"));
  lightUp({ text, has: value ? isFollowed(value) : isSame }, value);
}

/**
 * @param {NonNullable<typeof followed>} value
 * @returns {(owner: string, symbol: string) => boolean}
 */
function isFollowed({ family, since }) {
  const lit = values.descendants(family, since, shown.step);
  return (owner, symbol) => lit.has(values.family(owner, symbol) ?? -1);
}

function describeLight() {
  const { light } = code;
  const facts = light?.has ? factsOf(light.text) : counted(code.hits.length, "line");
  byId("status").textContent = light ? `${clipped(light.text, 60)}: ${facts}` : HINT;
  byId("hits").hidden = !light;
}

/**
 * What has become of the lit symbol, where it is defined, and how often it is used.
 * @param {string} text
 */
function factsOf(text) {
  const rows = code.hits.map((at) => code.rows[at]).filter((row) => row.mark !== "removed");
  const all = rows.flatMap((row) => code.mentions(row).map((mention) => ({ ...mention, row })));
  const own = all.filter(({ row, symbol }) => values.family(row.owner, symbol) === followed?.family);
  const mentions = own.length > 0 ? own : all;
  const definitions = mentions.filter((mention) => mention.isDefinition);
  const first = definitions.find((mention) => mention.symbol === text) ?? definitions[0];
  if (!first) {
    const successors = followed ? values.descendants(followed.family, followed.since, shown.step) : [];
    const texts = [...successors].filter((successor) => typeof successor === "string");
    if (texts.length > 0) return `replaced by ${clipped(texts.join(", "), 60)}`;
    return followed && followed.since <= shown.step && data.variables.includes(followed.family)
      ? "this variable was promoted to values, split up, or never read"
      : "not in the program after this pass";
  }
  const fate = own.length === 0 ? "replaced by" : first.symbol === text ? "" : "now";
  const places = definitions.length > 1 ? ` and in ${counted(definitions.length - 1, "more place")}` : "";
  const uses = counted(mentions.length - definitions.length, "use");
  return `${fate && `${fate} ${clipped(first.symbol, 40)}, `}defined on line ${figure(first.row.line + 1)}${places}, ${uses}`;
}

/** @param {string} mode */
function setMode(mode) {
  shown.mode = mode;
  showStep(shown.step);
}

function clearLight() {
  finder.value = "";
  finder.blur();
  lightUp(undefined);
}

async function copyProgram() {
  const button = byId("copy");
  try {
    await navigator.clipboard.writeText(indented(steps.program(shown.step)));
    button.textContent = "Copied";
  } catch {
    button.textContent = "Not allowed";
  }
  setTimeout(() => button.replaceChildren("Copy"), 1500);
}

/** @type {Record<string, () => void>} */
const BUTTONS = {
  "previous-change": () => code.goToNext(changes(), -1),
  "next-change": () => code.goToNext(changes(), 1),
  "previous-hit": () => code.goToNext(code.hits, -1),
  "next-hit": () => code.goToNext(code.hits, 1),
  clear: clearLight,
  copy: copyProgram,
  widen: () => byId("widen").setAttribute("aria-pressed", String(document.body.classList.toggle("wide"))),
  "zoom-in": () => picture.scale(1.25),
  "zoom-out": () => picture.scale(0.8),
};

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const KEYS = {
  ArrowLeft: ({ shiftKey }) => (shiftKey ? code.scrollSideways(-1) : showStep(passes.beside(shown.step, -1))),
  ArrowRight: ({ shiftKey }) => (shiftKey ? code.scrollSideways(1) : showStep(passes.beside(shown.step, 1))),
  h: () => code.scrollSideways(-1),
  l: () => code.scrollSideways(1),
  j: () => moveCursor(code, 1),
  k: () => moveCursor(code, -1),
  v: () => lightNextSymbol(code, 1),
  V: () => lightNextSymbol(code, -1),
  p: BUTTONS["previous-change"],
  n: BUTTONS["next-change"],
  Enter: ({ shiftKey }) => code.goToNext(code.hits, shiftKey ? -1 : 1),
  Escape: clearLight,
  "/": () => finder.select(),
  ...Object.fromEntries(modeButtons.map((button, at) => [at + 1, () => setMode(button.value)])),
};

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const { key, target } = event;
  const isTyping = target === finder && key !== "Enter" && key !== "Escape";
  const isPress = key === "Enter" && (target instanceof HTMLButtonElement || !code.light);
  const isPanning = target === picture.frame && key.startsWith("Arrow");
  const isTheirs = target === chooser || isPress || isPanning;
  if (!KEYS[key] || isTyping || isTheirs || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[key](event);
}

function listen() {
  for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener("click", action);
  for (const button of modeButtons) button.addEventListener("click", () => setMode(button.value));
  addEventListener("keydown", pressKey);
  addEventListener("hashchange", showLinkedStep);
  finder.addEventListener("input", () => lightUp(finder.value ? { text: finder.value } : undefined));
  chooser.addEventListener("change", () => {
    const func = steps.program(shown.step).funcs.find((func) => func.name === chooser.value);
    if (!func) return;
    code.goTo(rowOfLine(func.start));
    showFunction(func.name);
  });
}

function showLinkedStep() {
  const index = Number.parseInt(location.hash.slice(1), 10);
  showStep(data.steps[index] ? index : data.failure ? data.steps.length - 1 : 0);
}

function introduce() {
  const [first, last] = [data.steps[0], data.steps[data.steps.length - 1]];
  const ms = data.steps.reduce((sum, step) => sum + (step.ms ?? 0), 0);
  const time = first.ms === null ? "" : ` in ${milliseconds(ms)} ms`;
  document.title = `${data.name} · spirl view`;
  byId("name").textContent = data.name;
  byId("summary").textContent = `${counted(first.ops, "op")} → ${counted(last.ops, "op")}${time}`;
  const refusal =
    data.failure && `${data.failure.step} refused the program that ${last.name} left:\n${data.failure.error}`;
  Object.assign(byId("failure"), { textContent: refusal, hidden: !refusal });
}

introduce();
listen();
showLinkedStep();
