// A rating and its interval, game by game. It is drawn in pixels, so its text keeps its size.

import { h, show, svg } from "./dom.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [240, 60, 44, 10, 42];
const [MINUTE, DAY] = [60e3, 864e5];
const MOST_DOTS = 40;

const iso = (time) => new Date(time).toISOString();

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((each) => each * power).find((each) => each >= least);
}

/** Up to about `count` pairs of a time and its text. */
function dateTicks(from, to, count) {
  const least = (to - from) / count;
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

function drawn({ by_date, points }, now, width) {
  const [from, to, right, floor] = [points[0].x, points.at(-1).x, width - RIGHT, HEIGHT - BOTTOM];
  // A newcomer's wide interval would flatten a long career, so it may run off the chart.
  const settled = [...points.slice(Math.floor(points.length / 20)), now];
  const values = [...points.map((each) => each.rating), ...settled.flatMap((x) => [x.low, x.high])];
  const room = (Math.max(...values) - Math.min(...values)) / 20 || 1;
  const [lowest, highest] = [Math.min(...values) - room, Math.max(...values) + room];
  const x = (value) => LEFT + (right - LEFT) * (to > from ? (value - from) / (to - from) : 0.5);
  const share = (value) => Math.max(0, Math.min((highest - value) / (highest - lowest), 1));
  const y = (value) => TOP + (floor - TOP) * share(value);
  const line = (key) => points.map((each) => `${x(each.x)},${y(each[key])}`);
  const text = (words, x, y, more) => svg("text", { x, y, ...more }, words);
  const dot = (cx, { rating }) => svg("circle", { cx, cy: y(rating), r: 3 });
  const bar = (at, { low, high }) =>
    svg("rect", { x: at - 7, width: 14, y: y(high), height: y(low) - y(high) });

  const count = Math.max((right - LEFT) / 110, 3);
  const numbers = multiples(roundStep(Math.max((to - from) / count / 1.5, 1)), from, to);
  const along = by_date
    ? dateTicks(from, to, count)
    : numbers.map((each) => [each, each.toLocaleString("en")]);
  const day = to - from < DAY ? `Time on ${iso(from).slice(0, 10)}` : "Date";
  return [
    multiples(roundStep((highest - lowest) / 8), lowest, highest).map((each) => [
      svg("line", { x1: LEFT, x2: width, y1: y(each), y2: y(each) }),
      text(`${Number(each.toPrecision(10))}`, LEFT - 6, y(each) + 4, { class: "end" }),
    ]),
    svg("line", { class: "axis", x1: LEFT, x2: right, y1: floor, y2: floor }),
    along.map(([value, words]) => [
      svg("line", { class: "axis", x1: x(value), x2: x(value), y1: floor, y2: floor + 5 }),
      text(words, x(value), floor + 18),
    ]),
    text("Rating", -(TOP + floor) / 2, 11, { transform: "rotate(-90)" }),
    text(by_date ? `${day} (UTC)` : "Game number", (LEFT + right) / 2, HEIGHT - 4),
    svg("polygon", { points: [...line("high"), ...line("low").reverse()].join(" ") }),
    svg("polyline", { points: line("rating").join(" ") }),
    points.length === 1 && bar(x(from), points[0]),
    points.length <= MOST_DOTS && points.map((each) => dot(x(each.x), each)),
    [bar(width - 14, now), dot(width - 14, now), text("Now", width - 14, HEIGHT - 4)],
  ];
}

function inWords({ by_date, points }, shown) {
  const when = ({ x }) => (by_date ? `on ${iso(x).slice(0, 10)}` : `after game ${x}`);
  const told = (at) => `${shown(at.rating)} (${shown(at.low)} to ${shown(at.high)}) ${when(at)}`;
  const best = points.reduce((one, other) => (other.rating > one.rating ? other : one));
  const rest = points.length > 1 ? `, ${told(points.at(-1))}, with a peak near ${told(best)}` : "";
  return `Chart of the rating with its 90% interval: ${told(points[0])}${rest}.`;
}

export function timeline(chart, now, shown) {
  const label = inWords(chart, shown);
  const picture = svg("svg", { height: HEIGHT, role: "img", "aria-label": label });
  const frame = h("div", { class: "history timeline" }, picture);
  const draw = () => frame.clientWidth && show(picture, drawn(chart, now, frame.clientWidth));
  new ResizeObserver(draw).observe(frame);
  return frame;
}
