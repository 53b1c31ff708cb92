// How a rating is told, on any page.

import { counted, h } from "./dom.js";
import { timeline } from "./timeline.js";

const SCALES = {
  agent_elo: "In Elo on the programs' own ladder",
  site_rating: "On the site's scale",
  supplied_rating: "On the scale of the ratings supplied for the bots",
  minus_error_rate: "Minus the error rate, so higher is better",
  elo: "Elo from results alone, where a newcomer starts near 1500",
};

const titled = (name) => name.replaceAll("_", " ").replace(/\b./g, (each) => each.toUpperCase());
export const scaleOf = (name) =>
  SCALES[name] ?? `On the ${titled(name.replace(/_rating$/, ""))} scale`;

export const shownOn = (scale) => (value) => value.toFixed(scale.is_elo ? 0 : scale.decimals);
export const axisOf = (scale) => (scale.is_elo ? "Rating (Elo points)" : "Rating");

export const ratingLine = ({ rating, low, high }, shown) =>
  h(
    "p",
    {},
    h("strong", { class: "rating" }, shown(rating)),
    " ",
    low !== null &&
      h("span", { class: "interval" }, `90% likely from ${shown(low)} to ${shown(high)}`),
  );

export const reasonList = (reasons) =>
  reasons.length > 0 &&
  h(
    "ul",
    { class: "reasons" },
    reasons.map((each) => h("li", {}, each)),
  );

const shownFor = (estimate) => (value) => (estimate.elo ? value.toFixed(0) : value.toPrecision(3));

export function inBrief(estimate) {
  if (!estimate || estimate.error) return "none yet";
  const [rating, low, high] = ["rating", "low", "high"].map((x) => shownFor(estimate)(estimate[x]));
  return `${rating} (${low} to ${high})`;
}

function narrowing(points, shown) {
  const [first, last] = [points[0], points.at(-1)].map(({ low, high }) => shown((high - low) / 2));
  const change = first === last ? `is ±${last}` : `has gone from ±${first} to ±${last}`;
  return `The shaded range of doubt ${change}.`;
}

/** While a game is played. `before` is said until there is an estimate. */
export function estimateCard(title, { estimate, points }, before, ...more) {
  const card = (...children) => h("section", { class: "card" }, h("h2", {}, title), children);
  if (!estimate || estimate.error)
    return card(h("p", { class: "aside" }, estimate?.error ?? before));
  const shown = shownFor(estimate);
  const look = {
    height: 140,
    xTitle: "Moves made",
    yTitle: estimate.elo ? "Elo points" : "Rating",
  };
  const from = `from ${counted(estimate.moves, "move")}`;
  return card(
    ratingLine(estimate, shown),
    points.length > 1 && timeline(narrowing(points, shown), points, look),
    h("p", { class: "aside" }, `${scaleOf(estimate.scale)}, ${from}.`),
    more,
  );
}
