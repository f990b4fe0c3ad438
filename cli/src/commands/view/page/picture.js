// The picture of one function's control flow.

import { byId, clipped, counted, figure, fill, html, svg } from "./dom.js";
import { LANES, route } from "./routes.js";

/** @typedef {import("./flow.js").FlowNode} PictureNode */

const NODE = { width: 132, height: 22 };
const LANE_WIDTH = 6;
const COLUMN_PITCH = NODE.width + LANES * LANE_WIDTH;
const RANK_PITCH = NODE.height + 24;
const MARGIN = 16;
/** Routing is quadratic at worst, and nobody reads a larger picture. */
const MOST_NODES = 3000;

export class Picture {
  frame = byId("picture");
  /** @type {[PictureNode, Element][]} */
  shapes = [];
  width = 1;
  zoom = 1;
  /** Pixels for a unit of the drawing. */
  size = 1;

  /** @param {(first: number, last: number) => void} choose Gets the lines of a node that is clicked. */
  constructor(choose) {
    this.choose = choose;
    new ResizeObserver(() => this.scale(1)).observe(this.frame);
    this.frame.addEventListener("scroll", () => this.label());
  }

  /**
   * @param {import("./flow.js").Flow} flow
   * @param {Set<number>} changed lines
   */
  draw(flow, changed) {
    const { nodes, edges, loops } = flow;
    if (nodes.length === 0) return this.explain("There is no code to draw.");
    if (nodes.length > MOST_NODES)
      return this.explain(`${figure(nodes.length)} blocks are too many to draw.`);
    const columns = 1 + Math.max(...nodes.map((node) => node.column));
    const lanes = route(flow).map((lane) => laneX(lane, columns));
    const left = lanes.reduce((least, x) => Math.min(least, x), -NODE.width / 2) - MARGIN;
    const right =
      lanes.reduce((most, x) => Math.max(most, x), (columns - 1) * COLUMN_PITCH + NODE.width / 2) + MARGIN;
    const height = (1 + Math.max(...nodes.map((node) => node.rank))) * RANK_PITCH + 2 * MARGIN;
    this.width = right - left;
    this.shapes = nodes.map((node) => [node, this.nodeShape(node, changed)]);
    const drawing = svg("svg", { viewBox: `${left} ${-MARGIN} ${this.width} ${height}` });
    const paths = edges.map((edge, at) => edgeShape(edge, lanes[at]));
    fill(drawing, [...loops.map(loopShape), ...paths, ...this.shapes.map(([, shape]) => shape)]);
    fill(this.frame, [drawing]);
    this.scale(1);
  }

  /** @param {string} why there is no picture. */
  explain(why) {
    this.shapes = [];
    fill(this.frame, [html("p", "", why)]);
  }

  /**
   * At a zoom of 1 the picture fits its frame, as long as its text stays legible.
   * @param {number} factor
   */
  scale(factor) {
    this.zoom = Math.min(4, Math.max(0.1, this.zoom * factor));
    this.size = this.zoom * Math.min(1, Math.max(0.75, this.frame.clientWidth / this.width));
    this.frame.querySelector("svg")?.setAttribute("width", String(Math.floor(this.width * this.size)));
    this.label();
  }

  /** Laying out text is most of what a picture costs, so only the nodes near the screen get theirs. */
  label() {
    const { scrollTop, clientHeight } = this.frame;
    for (const [{ title, ops, rank }, shape] of this.shapes) {
      const below = rank * RANK_PITCH * this.size - scrollTop;
      if (below < -clientHeight / 2 || below > 1.5 * clientHeight || shape.querySelector("text")) continue;
      const [y, count] = [NODE.height / 2, counted(ops, "op")];
      shape.append(
        svg("text", { x: 6, y }, clipped(title, 17 - count.length)),
        svg("text", { class: "count", x: NODE.width - 6, y }, count),
      );
    }
  }

  /**
   * Outlines the nodes whose lines are on the screen, and keeps one of them in sight.
   * @param {number[]} lines in order
   */
  follow(lines) {
    /** @param {PictureNode} node */
    const isShown = (node) => lines.some((line) => node.first <= line && line <= node.last);
    const shown = this.shapes.filter(([node, shape]) => shape.classList.toggle("visible", isShown(node)));
    const frame = this.frame.getBoundingClientRect();
    /** @param {DOMRect} box */
    const isInSight = (box) =>
      box.top >= frame.top && box.bottom <= frame.bottom && box.left < frame.right && box.right > frame.left;
    if (!shown.some(([, shape]) => isInSight(shape.getBoundingClientRect()))) {
      shown[0]?.[1].scrollIntoView({ block: "center", inline: "center" });
    }
  }

  /**
   * @param {PictureNode} node
   * @param {Set<number>} changed
   */
  nodeShape({ title, ops, first, last, rank, column }, changed) {
    let isChanged = false;
    for (let line = first; line <= last; line += 1) isChanged ||= changed.has(line);
    const place = `translate(${column * COLUMN_PITCH - NODE.width / 2} ${rank * RANK_PITCH})`;
    const shape = svg(
      "g",
      { class: isChanged ? "node changed" : "node", transform: place },
      svg("title", {}, `${title}\n${counted(ops, "op")}, from line ${first + 1}`.trim()),
      svg("rect", { ...NODE, rx: 5 }),
    );
    shape.addEventListener("click", () => this.choose(first, last));
    return shape;
  }
}

/**
 * @param {number} lane
 * @param {number} columns
 */
function laneX(lane, columns) {
  const column = Math.min(columns - 1, Math.max(0, Math.floor(lane / LANES)));
  const offset = lane - column * LANES;
  return column * COLUMN_PITCH + (Math.sign(offset) * NODE.width) / 2 + offset * LANE_WIDTH;
}

/** @param {import("./flow.js").Extent} extent */
function loopShape({ top, bottom, left, right }) {
  const [x, width] = [
    left * COLUMN_PITCH - NODE.width / 2 - 10,
    (right - left) * COLUMN_PITCH + NODE.width + 20,
  ];
  return svg("rect", {
    class: "loop",
    x,
    width,
    y: top * RANK_PITCH - 12,
    height: (bottom - top) * RANK_PITCH,
    rx: 8,
  });
}

/**
 * Out of the source's foot, over to the lane, along it, and into the target's head.
 * @param {import("./flow.js").FlowEdge} edge
 * @param {number} laneAt
 */
function edgeShape({ from, to, when }, laneAt) {
  const [startX, startY] = [from.column * COLUMN_PITCH, from.rank * RANK_PITCH + NODE.height];
  const [endX, endY] = [to.column * COLUMN_PITCH, to.rank * RANK_PITCH];
  const line = `M${startX} ${startY}v7H${laneAt}V${endY - 10}H${endX}V${endY - 1}`;
  const kind = to.rank <= from.rank && !when ? "back" : when;
  return svg("path", { class: `edge ${kind}`, d: `${line}m-3 -4l3 4l3 -4` });
}
