// A query's answer as a chart: one column of numbers against any other.

import { axes, dateTicks, dateTitle, figure, numberTicks } from "../chart.js";
import { counted, field, h, select, show, svg } from "../dom.js";
import { keep, kept } from "../kept.js";

const [MOST_BARS, HEIGHT] = [30, 260];

const plain = (column) => column.replaceAll("_", " ");
const figured = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: Math.abs(value) < 1e3 ? 4 : 15 });
const isDate = (value) => /^\d{4}-\d\d-\d\d(T[\d:.]+([-+]\d\d:\d\d)?)?$/.test(value);
const timeOf = (text) => Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
const told = (label) =>
  isDate(label) ? label.replace(/T00:00:00(\+00:00)?$/, "").replace("T", " ") : label;
const isDrawable = (value) => typeof value === "number" && Math.abs(value) < 1e21;

/** `isPart` if these are only the first rows of the answer. */
function conclusion(points, across, up, isPart) {
  const sorted = points.toSorted((a, b) => a.y - b.y);
  const at = ({ y, label }) => `${figured(y)} where ${across} is ${told(label)}`;
  const the = isPart ? `In the first ${counted(points.length, "row")}, the` : "The";
  if (sorted[0].y === sorted.at(-1).y) return `${the} ${up} is always ${figured(sorted[0].y)}.`;
  return `${the} highest ${up} is ${at(sorted.at(-1))}, and the lowest is ${at(sorted[0])}.`;
}

function bars(points, across, up, isPart) {
  const shown = points.slice(0, MOST_BARS);
  const values = [0, ...shown.map((each) => each.y)];
  const [least, span] = [Math.min(...values), Math.max(...values) - Math.min(...values) || 1];
  const style = (y) => ({
    "--from": (Math.min(y, 0) - least) / span,
    "--size": Math.abs(y) / span,
  });
  const bar = ({ label, y }) => [h("dt", {}, label), h("dd", { style: style(y) }, figured(y))];
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, conclusion(shown, across, up, isPart || points.length > MOST_BARS)),
    h("dl", { class: "bars" }, shown.map(bar)),
  );
}

function curve(points, across, up, isPart) {
  const areDates = typeof points[0].label === "string";
  const placed = points.map((each) => ({ ...each, x: areDates ? timeOf(each.label) : each.label }));
  placed.sort((a, b) => a.x - b.x);
  const [xs, ys] = ["x", "y"].map((key) => placed.map((each) => each[key]));
  const along = areDates
    ? { ticks: dateTicks, xTitle: dateTitle(xs[0], xs.at(-1)) }
    : {
        ticks: (...range) => numberTicks(...range, xs.every(Number.isInteger) ? 1 : undefined),
        xTitle: across,
      };
  return figure(conclusion(points, across, up, isPart), HEIGHT, (width) => {
    const { x, y, drawn } = axes({ width, height: HEIGHT, xs, ys, yTitle: up, ...along });
    const line = placed.map((each) => `${x(each.x)},${y(each.y)}`).join(" ");
    return [
      drawn,
      new Set(xs).size === xs.length && svg("polyline", { points: line }),
      placed.map((each) => svg("circle", { cx: x(each.x), cy: y(each.y), r: 2.5 })),
    ];
  });
}

export function plot(columns, rows, isPart) {
  const cellsOf = (at) => rows.map((row) => row[at]).filter((each) => each !== null);
  const all = (at, test) => cellsOf(at).length > 0 && cellsOf(at).every(test);
  const choices = Object.entries(columns);
  const numbers = choices.filter(([at]) => all(at, isDrawable));
  if (rows.length < 2 || columns.length < 2 || !numbers.length) return null;
  const key = `plot ${columns}`;
  const usual = (numbers.find(([at]) => at !== "0") ?? numbers[0])[0];
  const [across, up, isOpen] = kept(key, [usual === "0" ? "1" : "0", usual, columns.length <= 5]);
  const [xs, ys, chart] = [select(choices, across), select(numbers, up), h("div")];

  function draw() {
    const known = rows.filter((row) => row[xs.value] !== null && row[ys.value] !== null);
    const isScale = all(xs.value, isDrawable) || all(xs.value, isDate);
    const points = known.map((row) => ({
      label: isScale ? row[xs.value] : `${row[xs.value]}`,
      y: row[ys.value],
    }));
    const titles = [xs, ys].map((each) => plain(columns[each.value]));
    keep(key, [xs.value, ys.value, element.open]);
    show(
      chart,
      points.length ? (isScale ? curve : bars)(points, ...titles, isPart) : "No row has both.",
    );
  }

  const controls = h(
    "div",
    { class: "controls", onchange: draw },
    field("Show", ys),
    field("By", xs),
  );
  const element = h(
    "details",
    { open: isOpen, ontoggle: draw },
    h("summary", {}, "As a chart"),
    controls,
    chart,
  );
  draw();
  return element;
}
