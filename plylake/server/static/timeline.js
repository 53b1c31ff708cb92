// A rating and its interval, game by game or move by move. Each point has `x`, `rating`, `low` and
// `high`.

import { axes, countTicks, dateTicks, dateTitle, figure, text } from "./chart.js";
import { svg } from "./dom.js";

const MOST_DOTS = 40;

/** `now` is drawn apart, at the right. With no `xTitle`, `x` is a time. */
export function timeline(conclusion, points, { height, xTitle, yTitle, now, label }) {
  // A newcomer's wide interval would flatten a long career, so it may run off the chart.
  const settled = [...points.slice(Math.floor(points.length / 20)), ...(now ? [now] : [])];
  const ys = [...points.map((each) => each.rating), ...settled.flatMap((x) => [x.low, x.high])];
  const xs = points.map((each) => each.x);

  function draw(width) {
    const along = xTitle
      ? { xTitle, ticks: countTicks }
      : { xTitle: dateTitle(xs[0], xs.at(-1)), ticks: dateTicks };
    const right = width - (now ? 44 : 12);
    const { x, y, drawn } = axes({ width, height, right, xs, ys, yTitle, ...along });
    const line = (key) => points.map((each) => `${x(each.x)},${y(each[key])}`);
    const dot = (cx, { rating }) => svg("circle", { cx, cy: y(rating), r: 2.5 });
    const bar = (at, { low, high }) =>
      svg("rect", { class: "band", x: at - 7, width: 14, y: y(high), height: y(low) - y(high) });
    const outline = [...line("high"), ...line("low").reverse()];
    return [
      drawn,
      svg("polygon", { class: "band", points: outline.join(" ") }),
      svg("polyline", { points: line("rating").join(" ") }),
      points.length === 1 && bar(x(xs[0]), points[0]),
      points.length <= MOST_DOTS && points.map((each) => dot(x(each.x), each)),
      now && [bar(width - 14, now), dot(width - 14, now), text("Now", width - 14, height - 4)],
    ];
  }

  return figure(conclusion, height, draw, label);
}
