// Uses the page as a person would, and gives what it saw.

/** @param {string} selector */
const all = (selector) => Array.from(document.querySelectorAll(selector));

/** @param {string} selector */
const texts = (selector) => all(selector).map((found) => found.textContent.trim());

/**
 * @param {string} selector
 * @param {string} start of its text
 */
function click(selector, start) {
  const found = all(selector).find((found) => found.textContent.trim().startsWith(start));
  if (!found) throw new Error(`there is no ${selector} with ${start}`);
  found.dispatchEvent(new MouseEvent("click", { bubbles: true }));
}

/** @param {string} key */
const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));

/**
 * @param {string} selector
 * @param {string} value
 */
function enter(selector, value) {
  Object.assign(all(selector)[0], { value });
  for (const type of ["input", "change"]) all(selector)[0].dispatchEvent(new Event(type));
}

/** Each edge of the picture, told by the nodes at the ends of its path. */
function edgesDrawn() {
  /** @param {DOMPoint} point */
  const nodeAt = ({ x, y }) => {
    const isAt = (/** @type {Element} */ node) => {
      const [left, top] = (node.getAttribute("transform")?.match(/-?\d+/g) ?? []).map(Number);
      return x > left && x < left + 132 && y > top - 8 && y < top + 24;
    };
    return all(".node").find(isAt)?.querySelector("title")?.textContent.split("from ")[1];
  };
  return Array.from(document.querySelectorAll("path"), (path) => {
    const [from, to] = [0, path.getTotalLength()].map((length) => nodeAt(path.getPointAtLength(length)));
    return `${from} to ${to} ${path.classList[1] ?? ""}`.trim();
  }).sort();
}

/**
 * The controls and panes that stick out of a page of this width, or are too small to use.
 * @param {number} width
 */
function cramped(width) {
  document.body.style.width = `${width}px`;
  const isCramped = (/** @type {Element} */ part) => {
    const [box, page] = [part, document.body].map((it) => it.getBoundingClientRect());
    const pane = part.closest("header, nav, section, aside")?.getBoundingClientRect() ?? page;
    const [leastWidth, leastHeight] = { DIV: [200, 80], H2: [20, 10] }[part.tagName] ?? [10, 10];
    const sticksOut = (/** @type {DOMRect} */ of) => box.right > of.right + 1 || box.bottom > of.bottom + 1;
    return box.width < leastWidth || box.height < leastHeight || [pane, page].some(sticksOut);
  };
  const parts = all("#passes, #code, #picture, h2, input, select, button:not(.pass)");
  return parts.filter(isCramped).map((part) => `${part.id || part.textContent} at ${width}`);
}

function visit() {
  /** @type {Record<string, unknown>} */
  const saw = { title: document.title, read: texts(".row"), passes: texts(".pass:not(.idle) :first-child") };
  enter("#functions", '@"<b>steps</b> { %0"');
  saw.structured = edgesDrawn();
  saw.labels = texts(".node text");
  click(".node", "switch");
  saw.focused = texts(".row.focused");
  enter("#functions", "@free");
  saw.free = edgesDrawn();

  click(".symbol", "%n");
  saw.uses = [texts(".lit").length, texts("#status")[0]];
  press("ArrowRight");
  press("ArrowRight");
  saw.next = [texts("#step")[0], location.hash, texts("#status")[0]];
  saw.removed = texts(".row.removed");
  saw.folded = all(".fold").length > 0;
  press("3");
  saw.result = texts(".row");

  enter("#find", "</script>");
  saw.found = texts("#status")[0];
  saw.foreign = all("img, b, svg[onload]").length;
  saw.scripts = all("script").length;

  const widths = [1120, 900, 700, 660, 400, 320];
  const plain = widths.flatMap(cramped);
  click("#widen", "");
  saw.cramped = [plain, widths.flatMap(cramped)];
  return saw;
}

visit();
