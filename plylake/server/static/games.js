// A game's static/ folder has board.css and board.js.
// A board module has a `title`, names its `sides` and any `teams`, and exports `draw(board, view)`.
// That gives an element of the class `board`, and may give more to go beside it. A view may have:
//   seat             whose side is nearest
//   options, onMove  the legal moves, and what to call with the one chosen
//   played, better   moves to mark. With `isBefore`, the board is the one that they start from
//   onEdit           what to call with a changed board, when a position is being set up
//   onDraft          the same while text is being typed, which must not be drawn again yet
// The module may also export:
//   prompt(board)               what the person is to do
//   ending(frame, names, seat)  why `seat` has won, or for null why nobody has
//   spoken(text)                a move in words
//   numberOf(ply, seat)         a move's number, as players count
//   pause(board)                the milliseconds that it must stay in sight
//   marks                       those that it draws, of `played`, `better` and `legal`
//   unit, hasSecrets, isScoredByMargin, example, editing, completed(board)

import { call } from "./api.js";
import { h, select } from "./dom.js";
import { keep, kept } from "./kept.js";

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

export function gameSelect({ toPlay = false, chosen } = {}) {
  const games = (toPlay ? installed.played : installed.boards).map((game) => [game, titleOf(game)]);
  return select(games, chosen ?? localStorage.game, {
    onchange: (event) => (localStorage.game = event.target.value),
  });
}

const STRENGTHS = ["very weak", "weak", "middling", "strong", "very strong"];

export function rungName({ ladder, name, rating, level, levels }) {
  const words = STRENGTHS[Math.round(((STRENGTHS.length - 1) * (level - 1)) / (levels - 1 || 1))];
  const which = ladder === "built-in" ? `Level ${level} of ${levels}` : name;
  return `${which}, ${words} (Elo ${Math.round(rating)})`;
}

/** A select for each of `places`, which follows `games`. A place runs from 0, the weakest, to 1. */
export function rungSelects(page, games, places) {
  const key = (at) => `${page} ${games.value} ${at}`;
  const selects = places.map((_, at) =>
    h("select", { onchange: (event) => keep(key(at), event.target.value) }),
  );
  let loading = null;

  async function fill() {
    const game = games.value;
    for (const each of selects) {
      // An empty list would shrink, and the button after it would jump from under a finger.
      each.style.width = `${each.getBoundingClientRect().width}px`;
      each.replaceChildren();
    }
    const rungs = await call(`${game}/rungs`);
    if (game !== games.value) return rungs;
    const option = (rung) => h("option", { value: rungs.indexOf(rung) }, rungName(rung));
    const ladders = [...Map.groupBy(rungs, (rung) => rung.ladder)];
    selects.forEach((each, at) => {
      each.replaceChildren(
        ...ladders.map(([label, own]) => h("optgroup", { label }, own.map(option))),
      );
      each.style.width = "";
      const usual = Math.round(places[at] * (rungs[0].levels - 1));
      each.value = rungs[kept(key(at))] ? kept(key(at)) : usual;
    });
    return rungs;
  }

  async function chosen() {
    const rungs = await loading;
    return selects.map((each) => rungs[each.value]);
  }

  return { selects, chosen, load: () => (loading = fill()) };
}

export const named = ({ ladder, name }) => ({ ladder, name });

/** Who has won, as in "Black wins by 12 discs.", and why. */
export function outcome(game, frame, names = BOARDS[game].teams ?? BOARDS[game].sides) {
  const [{ unit, teams, ending }, [lead]] = [BOARDS[game], frame.payoffs];
  const seat = lead === 0 ? null : Number(lead < 0);
  const verb = names[seat] === "You" || teams ? "win" : "wins";
  const margin = unit ? ` by ${amount(Math.abs(lead), `${unit}s`)}` : "";
  const result = seat === null ? "It is a draw." : `${names[seat]} ${verb}${margin}.`;
  return [h("strong", {}, `${result} `), ending?.(frame, names, seat)];
}

export function amount(value, units) {
  const figure = Number(value.toPrecision(3));
  return `${figure} ${figure === 1 ? units.replace(/s$/, "") : units}`;
}

const MEANINGS = {
  wins: "A sure win is worth 1, a draw 0 and a sure defeat −1.",
  centipawns: "A pawn is worth 100.",
};
export const meaningOf = (unit) => MEANINGS[unit] ?? `The unit is ${unit}.`;

/** What the marks on a board mean. `meanings` go by the marks' names. */
export function legend(game, meanings, ...more) {
  const { marks = ["played", "better", "legal"] } = BOARDS[game];
  const key = ([mark, text]) =>
    text && marks.includes(mark) && h("span", {}, h("i", { class: `key-${mark}` }), text);
  return h("p", { class: "legend aside" }, Object.entries(meanings).map(key), more);
}
