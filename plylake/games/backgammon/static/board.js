// Each side numbers the points its own way: 25 is the bar, 0 is off, and its p is the other's 25 - p.

import { button, classes, field, h, select, show } from "../../dom.js";
import { Turn } from "./turn.js";

export const title = "Backgammon";
export const sides = ["White", "Red"];
export const unit = "point";
export const example = "31: 8/5 6/5, 64: 24/14, 52: 13/8 13/11";
export const editing =
  "Pick what to do, then choose points. Checkers that are not on the board are off.";

const [OFF, BAR, CHECKERS, MOST_DRAWN] = [0, 25, 15, 5];
const range = (from, to) =>
  Array.from({ length: Math.abs(to - from) + 1 }, (_, at) => from + at * Math.sign(to - from));
const ROLLS = range(1, 6).flatMap((high) => range(1, high).map((low) => 10 * high + low));

let tool = "take";

/** The points are numbered for `near`. `clicks(point, seat)` gives what choosing one does. */
function table(checkers, near, clicks) {
  function place(point, half, owner) {
    const counts = [0, 1].map(
      (seat) => checkers[seat][owner !== undefined || seat === near ? point : BAR - point],
    );
    const seat = owner ?? (counts[0] ? 0 : 1);
    const stack = Array.from({ length: Math.min(counts[seat], MOST_DRAWN) }, (_, at) =>
      h(
        "span",
        { class: `checker seat${seat}` },
        at === MOST_DRAWN - 1 && counts[seat] > MOST_DRAWN && counts[seat],
      ),
    );
    const name = point === BAR ? `${sides[seat]}'s bar` : `point ${point}`;
    const label = `${name}: ${counts[seat] ? `${counts[seat]} ${sides[seat]}` : "empty"}`;
    const onclick = clicks?.(point, owner);
    const kind = point === BAR ? "bar" : point % 2 ? "odd" : "even";
    const own = { class: classes("point", half, kind), "aria-label": label };
    const parts = [h("small", {}, point === BAR ? "bar" : point), stack];
    if (!onclick) return h("div", { ...own, role: "img" }, parts);
    return h(
      "button",
      { ...own, type: "button", "data-key": name, "data-default": true, onclick },
      parts,
    );
  }
  const row = (half, left, owner, right) => [
    left.map((point) => place(point, half)),
    place(BAR, half, owner),
    right.map((point) => place(point, half)),
  ];
  return h(
    "div",
    { class: "board backgammon" },
    row("top", range(13, 18), near, range(19, 24)),
    row("bottom", range(12, 7), 1 - near, range(6, 1)),
  );
}

function tally({ checkers, cube }) {
  const pips = (side) => side.reduce((sum, count, point) => sum + count * point, 0);
  const told = checkers.map((side, seat) => `${sides[seat]}: ${pips(side)} pips, ${side[OFF]} off`);
  return h("p", { class: "aside tally" }, told.join(". "), cube > 1 && `. Cube: ${cube}`);
}

const dice = (faces, seat) => faces.map((face) => h("span", { class: `die seat${seat}` }, face));

function entering(board, { options, onMove }) {
  const [turn, element] = [new Turn(board, options), h("div")];
  const then = (work) => () => (work(), redraw());
  const clicks = (point, owner) =>
    (owner ?? board.turn) === board.turn && turn.canMove(point) && then(() => turn.move(point));
  function redraw() {
    const onchange = (event) =>
      event.target.value && then(() => turn.jumpTo(options[event.target.value]))();
    const plays = [["", "or choose a whole play"], ...options.map((each, at) => [at, each.text])];
    const chosen = turn.chosen;
    show(
      element,
      table(turn.checkers, board.turn, clicks),
      tally({ ...board, checkers: turn.checkers }),
      h(
        "p",
        { class: "actions" },
        dice(turn.dice, board.turn),
        button(
          "Swap dice",
          then(() => turn.swap()),
          { off: new Set(turn.dice).size < 2 },
        ),
        button(
          "Undo",
          then(() => turn.undo()),
          { off: !turn.hasBegun },
        ),
        button("Play", () => onMove(chosen), {
          off: !chosen,
          class: "primary",
          "data-default": Boolean(chosen),
        }),
        select(plays, options.indexOf(chosen), {
          onchange,
          "data-key": "plays",
          "aria-label": "Whole play",
        }),
      ),
      h(
        "p",
        { class: "aside" },
        "Choose a point to move a checker from it by the first die that it can use.",
      ),
    );
  }
  redraw();
  return element;
}

function editor(board, onEdit) {
  const clicks = (point, owner) => () => {
    const checkers = structuredClone(board.checkers);
    for (const seat of owner === undefined ? [0, 1] : [owner]) {
      const [side, own] = [checkers[seat], owner === undefined && seat ? BAR - point : point];
      const adds = tool === String(seat);
      side[own] =
        tool === "take" ? Math.max(0, side[own] - 1) : adds ? side[own] + (side[OFF] > 0) : 0;
      side[OFF] = CHECKERS - side.slice(1).reduce((sum, count) => sum + count);
    }
    onEdit({ ...board, checkers });
  };
  const tools = [
    ["take", "Take one off"],
    ...sides.map((side, seat) => [String(seat), `Put back a ${side}`]),
  ];
  const number = (key, choices) => {
    const onchange = (event) => onEdit({ ...board, [key]: Number(event.target.value) });
    return select(choices, board[key], { onchange, "data-key": key });
  };
  return [
    table(board.checkers, 0, clicks),
    tally(board),
    h(
      "div",
      { class: "controls" },
      field(
        "Choosing a point will",
        select(tools, tool, { onchange: (event) => (tool = event.target.value) }),
      ),
      field("To move", number("turn", [...sides.entries()])),
      field(
        "Roll",
        number(
          "roll",
          ROLLS.map((roll) => [roll, roll]),
        ),
      ),
    ),
  ];
}

/** A position to ask about needs a roll, and a record may end before one. */
export const completed = (board) => (board.roll ? board : { ...board, roll: 31 });

export function draw(board, view) {
  if (view.onEdit) return editor(board, view.onEdit);
  if (view.options?.length) return entering(board, view);
  const faces = board.roll ? [Math.floor(board.roll / 10), board.roll % 10] : [];
  // It holds the keyboard's place while the opponent moves.
  const waiting = view.onMove
    ? { tabindex: -1, "data-key": "waiting", "data-default": board.roll > 0 }
    : {};
  return [
    table(board.checkers, view.seat ?? 0),
    tally(board),
    h("p", { class: "actions dice", ...waiting }, dice(faces, board.turn)),
  ];
}
