// An estimate, and the chart of how its interval has narrowed.

import { h, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, EDGE] = [360, 150, 42, 10];
const SCALES = {
  agent_elo: "Elo on the agents' ladder",
  site_rating: "On the site's scale",
  supplied_rating: "On the scale of the ratings supplied for the bots",
  minus_error_rate: "Minus the error rate, so higher is better",
  elo: "Elo from results alone, where a newcomer starts near 1500",
};

const titled = (name) => name.replaceAll("_", " ").replace(/\b./g, (each) => each.toUpperCase());
export const scaleOf = (name) => SCALES[name] ?? `On the ${titled(name)} scale`;

function chart(history, shown) {
  const lowest = Math.min(...history.map((each) => each.low));
  const highest = Math.max(...history.map((each) => each.high));
  const points = history.length > 1 ? history : [history[0], history[0]];
  const x = (at) => LEFT + ((WIDTH - LEFT - 4) * at) / (points.length - 1);
  const y = (value) => EDGE + ((HEIGHT - 2 * EDGE) * (highest - value)) / (highest - lowest || 1);
  const line = (key) => points.map((each, at) => `${x(at)},${y(each[key])}`);
  const tick = (value) => [
    svg("line", { x1: LEFT, x2: WIDTH, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 6, y: y(value) + 4 }, shown(value)),
  ];
  const label = "The estimate and its interval, move by move";
  return svg(
    "svg",
    { class: "history", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    [lowest, (lowest + highest) / 2, highest].map(tick),
    svg("polygon", { points: [...line("high"), ...line("low").reverse()].join(" ") }),
    svg("polyline", { points: line("rating").join(" ") }),
  );
}

const shownFor = (estimate) => (value) => (estimate.elo ? value.toFixed(0) : value.toPrecision(3));

export function inBrief(estimate) {
  if (!estimate || estimate.error) return "no rating yet";
  const [rating, low, high] = [estimate.rating, estimate.low, estimate.high].map(
    shownFor(estimate),
  );
  return `${rating} (${low} to ${high})`;
}

const toYou = (reason) => reason.replace(/^They /, "You ").replaceAll(" their ", " your ");

export function estimateCard(title, estimate, history, { reasons = false } = {}) {
  const card = (...children) => h("section", { class: "card" }, h("h2", {}, title), children);
  if (!estimate) return card(h("p", { class: "aside" }, "Nothing has been read yet."));
  if (estimate.error) return card(h("p", { class: "aside" }, estimate.error));
  const shown = shownFor(estimate);
  const { rating, low, high, moves, tier, scale } = estimate;
  return card(
    h("p", {}, h("strong", { class: "rating" }, shown(rating)), ` ${shown(low)} to ${shown(high)}`),
    chart(history, shown),
    h(
      "p",
      { class: "aside" },
      `${scaleOf(scale)}, with a 90% interval. Tier ${tier} of 6, `,
      `from ${moves} move${moves === 1 ? "" : "s"}.`,
    ),
    reasons &&
      h(
        "ul",
        { class: "reasons" },
        estimate.reasons.map((each) => h("li", {}, toYou(each))),
      ),
  );
}
