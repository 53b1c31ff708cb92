// A game's static/ folder has board.css and board.js.
// A board module has a `title`, names its `sides` and any `teams`, and exports `draw(board, view)`.
// A view may have:
//   seat             whose side is nearest
//   options, onMove  the legal moves, and what to call with the one chosen
//   played, better   moves to mark
//   onEdit           what to call with a changed board, when a position is being set up

import { call } from "./api.js";
import { h, select } from "./dom.js";

const installed = await (await fetch(new URL("games.json", import.meta.url))).json();

function load(game) {
  const href = new URL(`games/${game}/board.css`, import.meta.url).href;
  document.head.append(h("link", { rel: "stylesheet", href }));
  return import(`./games/${game}/board.js`);
}

const modules = await Promise.all(installed.boards.map(load));
export const BOARDS = { __proto__: null };
installed.boards.forEach((game, at) => (BOARDS[game] = modules[at]));

export const titleOf = (game) => BOARDS[game]?.title ?? game;
export const sideOf = (game, seat) => BOARDS[game]?.sides[seat] ?? `Seat ${seat}`;

export function gameSelect({ toPlay = false, chosen = localStorage.game } = {}) {
  const games = (toPlay ? installed.played : installed.boards).map((game) => [game, titleOf(game)]);
  return select(games, chosen, { onchange: (event) => (localStorage.game = event.target.value) });
}

export const rungName = (rung) => `${rung.name} (${Math.round(rung.rating)})`;

/** A select for each of `places`, which follows `games`. A place runs from 0, the weakest, to 1. */
export function rungSelects(games, places) {
  const selects = places.map(() => h("select", { required: true }));
  let rungs = [];
  async function load() {
    const game = games.value;
    for (const each of selects) each.replaceChildren();
    const found = await call(`${game}/rungs`);
    if (game !== games.value) return;
    rungs = found;
    const ladders = [...new Set(rungs.map((rung) => rung.ladder))];
    const of = (ladder) => rungs.filter((rung) => rung.ladder === ladder);
    const option = (rung) => h("option", { value: rungs.indexOf(rung) }, rungName(rung));
    selects.forEach((each, at) => {
      each.replaceChildren(
        ...ladders.map((label) => h("optgroup", { label }, of(label).map(option))),
      );
      each.value = Math.round(places[at] * (of(ladders[0]).length - 1));
    });
  }
  return { selects, load, chosen: () => selects.map((each) => rungs[each.value]) };
}

export const named = ({ ladder, name }) => ({ ladder, name });

/** How a game ended, as in "Black wins by 12 discs." */
export function outcome(game, payoffs, names = BOARDS[game].teams ?? BOARDS[game].sides) {
  if (payoffs[0] === 0) return "It is a draw.";
  const [winner, size] = [names[payoffs[0] > 0 ? 0 : 1], Math.abs(payoffs[0])];
  const unit = BOARDS[game].unit;
  const margin = unit ? ` by ${size} ${unit}${size === 1 ? "" : "s"}` : "";
  return `${winner} ${winner === "You" || BOARDS[game].teams ? "win" : "wins"}${margin}.`;
}
