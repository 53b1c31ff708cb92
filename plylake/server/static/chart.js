// What the charts share. They are drawn in pixels, so their text keeps its size on a phone.

import { h, show, svg } from "./dom.js";

export const [LEFT, TOP, BOTTOM] = [60, 10, 42];
const [MINUTE, DAY] = [60e3, 864e5];

export const iso = (time) => new Date(time).toISOString();
export const text = (words, x, y, more) => svg("text", { x, y, ...more }, words);

const COMPACT = { notation: "compact", maximumSignificantDigits: 4 };
export const short = (value) =>
  Math.abs(value) < 1e4 ? `${Number(value.toPrecision(4))}` : value.toLocaleString("en", COMPACT);

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((each) => each * power).find((each) => each >= least);
}

// Ticks are up to about `count` pairs of a value and its text.

export function numberTicks(from, to, count, least = 1e-12) {
  const values = multiples(roundStep(Math.max((to - from) / count / 1.5, least)), from, to);
  const isClear = new Set(values.map(short)).size === values.length;
  return values.map((each) => [each, isClear ? short(each) : `${Number(each.toPrecision(12))}`]);
}

export const countTicks = (from, to, count) => numberTicks(from, to, count, 1);

export function dateTicks(from, to, count) {
  const least = Math.max((to - from) / count, 1);
  const named = (times, ...part) => times.map((each) => [each, iso(each).slice(...part)]);
  const minutes = [1, 2, 5, 15, 30, 60, 120, 180, 360].find((each) => each * MINUTE >= least);
  if (least < 30e3) return named(multiples(Math.ceil(least / 1e3) * 1e3, from, to), 11, 19);
  if (minutes && to - from < DAY) return named(multiples(minutes * MINUTE, from, to), 11, 16);
  if (least < 21 * DAY) return named(multiples(Math.ceil(least / DAY) * DAY, from, to), 0, 10);
  const wanted = least / (30.44 * DAY);
  const step = [1, 2, 3, 6, 12].find((each) => each >= wanted) ?? 12 * roundStep(wanted / 12);
  const month = (time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth();
  const months = multiples(step, month(from - 1) + 1, month(to));
  const times = months.map((each) => Date.UTC(Math.floor(each / 12), each % 12));
  return named(times, 0, step < 12 ? 7 : 4);
}

export const dateTitle = (from, to) =>
  `${to - from < DAY ? `Time on ${iso(from).slice(0, 10)}` : "Date"} (UTC)`;

/** Two axes that take in `xs` and `ys`: what to draw, and where a value lies along each. */
export function axes({ width, height, right = width - 30, xs, ys, ticks, xTitle, yTitle }) {
  const [from, to, floor] = [Math.min(...xs), Math.max(...xs), height - BOTTOM];
  const room = (Math.max(...ys) - Math.min(...ys)) / 20 || Math.abs(ys[0]) / 20 || 1;
  const [lowest, highest] = [Math.min(...ys) - room, Math.max(...ys) + room];
  const x = (value) => LEFT + (right - LEFT) * (to > from ? (value - from) / (to - from) : 0.5);
  const share = (value) => Math.max(0, Math.min((highest - value) / (highest - lowest), 1));
  const y = (value) => TOP + (floor - TOP) * share(value);
  const along = to > from || ticks === dateTicks ? ticks : () => [[from, short(from)]];
  const drawn = [
    numberTicks(lowest, highest, (floor - TOP) / 36).map(([value, words]) => [
      svg("line", { x1: LEFT, x2: width, y1: y(value), y2: y(value) }),
      text(words, LEFT - 6, y(value) + 4, { class: "end" }),
    ]),
    svg("line", { class: "axis", x1: LEFT, x2: right, y1: floor, y2: floor }),
    along(from, to, Math.max((right - LEFT) / 110, 3)).map(([value, words]) => [
      svg("line", { class: "axis", x1: x(value), x2: x(value), y1: floor, y2: floor + 5 }),
      text(words, x(value), floor + 18),
    ]),
    text(yTitle, -(TOP + floor) / 2, 12, { transform: "rotate(-90)" }),
    text(xTitle, (LEFT + right) / 2, height - 4),
  ];
  return { x, y, drawn };
}

/** A chart under its conclusion. `draw(width)` is called again whenever the width changes. */
export function figure(conclusion, height, draw, label = conclusion) {
  const picture = svg("svg", { height, role: "img", "aria-label": `Chart: ${label}` });
  const frame = h("figure", { class: "chart" }, h("figcaption", {}, conclusion), picture);
  new ResizeObserver(() => frame.clientWidth && show(picture, draw(frame.clientWidth))).observe(
    frame,
  );
  return frame;
}
