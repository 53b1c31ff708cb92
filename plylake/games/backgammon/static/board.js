// Each side numbers the points its own way: 25 is the bar, 0 is off, and its p is the other's 25 - p.

import { button, classes, field, h, select, show } from "../../dom.js";
import { Turn } from "./turn.js";

export const title = "Backgammon";
export const sides = ["White", "Red"];
export const unit = "point";
export const example = "31: 8/5 6/5, 64: 24/14, 52: 13/8 13/11";
export const editing =
  "Pick what to do, then choose points. Checkers that are not on the board are off.";
export const isScoredByMargin = true;

export function ending({ board, payoffs }, _names, seat) {
  if (board.checkers[seat][OFF] < CHECKERS) return `${sides[1 - seat]} refused the double.`;
  const kind = ["", ": a gammon, since the other side has none off", ": a backgammon"];
  return `${sides[seat]} has borne off every checker${kind[payoffs[seat] / board.cube - 1] ?? ""}.`;
}

const [OFF, BAR, CHECKERS, MOST_DRAWN] = [0, 25, 15, 5];
const range = (from, to) =>
  Array.from({ length: Math.abs(to - from) + 1 }, (_, at) => from + at * Math.sign(to - from));
const ROLLS = range(1, 6).flatMap((high) => range(1, high).map((low) => 10 * high + low));

let tool = "take";

/** Each point that a move starts from or lands on, as `near` numbers them, with its class. */
function marksOf(move, kind, near) {
  const number = (name) => (move.seat === near ? Number(name) : BAR - Number(name));
  const mark = (name, at) => [number(name), `${kind}-${at ? "to" : "from"}`];
  const paths = move?.text.match(/(bar|\d+)(\/(off|\d+)\*?)+/g) ?? [];
  return paths.flatMap((path) => path.replaceAll("*", "").split("/").map(mark));
}

/**
 * The points are numbered for `near`. `clicks(point, seat)` gives what choosing one does, and
 * `extra` has more pairs of a point and a class.
 */
function table(checkers, near, { played, better }, clicks, extra = []) {
  const marks = [...marksOf(played, "played", near), ...marksOf(better, "better", near), ...extra];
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
    const its =
      (owner ?? near) === near ? marks.flatMap(([at, mark]) => (at === point ? mark : [])) : [];
    const state = its.includes("held") ? ", chosen" : its.includes("target") ? ", move here" : "";
    const own = { class: classes("point", half, kind, ...its), "aria-label": label + state };
    const parts = [h("small", {}, point === BAR ? "bar" : point), stack, h("i")];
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
  return h("span", { class: "aside tally" }, told.join(". "), cube > 1 && `. Cube: ${cube}`);
}

const dice = (faces, seat) =>
  faces.map((face) =>
    h("span", { class: `die seat${seat}`, role: "img", "aria-label": `Die: ${face}` }, face),
  );

function hint(isDone, targets) {
  if (isDone) return "Press Play to end your turn, or Undo.";
  if (!targets.length) return "Choose a checker on a yellow number.";
  return targets.includes(OFF)
    ? "Now press Bear off, or choose a grey dot."
    : "Now choose a grey dot to move it to.";
}

function entering(board, view) {
  const [{ options, onMove }, turn] = [view, new Turn(board, view.options)];
  const [element, prompt] = [
    h("div", { class: "felt" }),
    h("p", { class: "prompt", "aria-live": "polite" }),
  ];

  /** `held` is the point of the checker that has been picked up. */
  function redraw(held) {
    const targets = held ? [...turn.destinations(held).keys()] : [];
    const then = (work) => () => (work(), redraw());
    const moveTo = (point) => then(() => turn.move(held, point));
    function clicks(point, owner) {
      if ((owner ?? board.turn) !== board.turn) return null;
      if (targets.includes(point)) return moveTo(point);
      return turn.destinations(point).size > 0 && (() => redraw(point === held ? null : point));
    }
    const onchange = ({ target }) =>
      target.value && then(() => turn.jumpTo(options[target.value]))();
    const plays = [["", "Or pick a play"], ...options.map((each, at) => [at, each.text])];
    const [chosen, marks] = [turn.chosen, [[held, "held"], ...targets.map((x) => [x, "target"])]];
    const play = button("Play", () => onMove(turn.finish()), {
      off: !chosen,
      class: "primary",
      "data-default": Boolean(chosen),
    });
    show(prompt, hint(chosen, targets));
    show(
      element,
      table(turn.checkers, board.turn, turn.hasBegun ? {} : view, clicks, marks),
      prompt,
      h(
        "p",
        { class: "actions dice" },
        dice(turn.dice, board.turn),
        button(
          "Undo",
          then(() => turn.undo()),
          { off: !turn.hasBegun },
        ),
        targets.includes(OFF) ? button("Bear off", moveTo(OFF), { class: "primary" }) : play,
      ),
      h(
        "p",
        { class: "actions whole" },
        select(plays, options.indexOf(chosen), {
          onchange,
          "data-key": "plays",
          "aria-label": "Whole play",
        }),
        tally({ ...board, checkers: turn.checkers }),
      ),
    );
  }
  redraw();
  return element;
}

function editor(board, { onEdit, better }) {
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
    table(board.checkers, 0, { better }, clicks),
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
  if (view.onEdit) return editor(board, view);
  if (view.options?.length) return entering(board, view);
  const faces = board.roll ? [Math.floor(board.roll / 10), board.roll % 10] : [];
  const isOver = board.checkers.some((side) => side[OFF] === CHECKERS);
  return [
    table(board.checkers, view.seat ?? 0, view),
    h("p", { class: "actions dice" }, !isOver && dice(faces, board.turn), tally(board)),
  ];
}
