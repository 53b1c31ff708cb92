import { h, show } from "../dom.js";
import { sectionAsLeft } from "../kept.js";

const OFFERS = [
  [
    () => sectionAsLeft("play"),
    "Play and be rated",
    "Take on a program at Othello, Connect Four, backgammon or cards. A rating forms as you move.",
  ],
  [
    () => "#/analyse",
    "Paste a game",
    "Get a rating for each side, the moves that cost them most, and what was better.",
  ],
  [
    () => sectionAsLeft("explore"),
    "Explore the lake",
    "The lake is every game that is stored here. Find a player, see the charts, or ask in SQL.",
  ],
];

export function home(page) {
  const offer = ([href, title, text]) =>
    h("a", { class: "card", href: href() }, h("h2", {}, title), h("p", {}, text));
  show(
    page,
    h(
      "h1",
      { class: "lead" },
      "plylake estimates how strong a player is from their first moves, before they have any results.",
    ),
    h("div", { class: "offers" }, OFFERS.map(offer)),
  );
}
