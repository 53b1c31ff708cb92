// What the boards of cells share. The board is one stop for Tab, and the arrow keys move within it.

import { classes, h } from "../dom.js";

/** `cell(at)` gives a `name`, and may give `holds`, `content`, `marks` and `onclick`. */
export function grid({ game, rows, columns, cell, files, ranks, isLive }) {
  const cells = Array.from({ length: rows * columns }, (_, at) => cell(at));
  const first = Math.max(
    0,
    cells.findIndex((each) => each.onclick),
  );
  const elements = cells.map(({ name, holds, content, marks = [], onclick }, at) => {
    const own = { class: classes("cell", ...marks) };
    if (!isLive) return h("div", own, content);
    const label = [name, holds, marks.includes("legal") && "legal"].filter(Boolean).join(", ");
    const keys = { "data-key": `cell ${at}`, "data-default": at === first, "aria-label": label };
    const state = { tabindex: at === first ? 0 : -1, "aria-disabled": !onclick, onclick };
    return h("button", { type: "button", ...own, ...keys, ...state }, content);
  });

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step) return;
    event.preventDefault();
    elements[elements.indexOf(event.target) + step]?.focus();
  }

  function onfocusin(event) {
    for (const each of elements) each.tabIndex = each === event.target ? 0 : -1;
  }

  const held = cells.filter((each) => each.holds).map((each) => `${each.name} ${each.holds}`);
  const role = isLive
    ? { role: "group", "aria-label": "Board. The arrow keys move.", onkeydown, onfocusin }
    : { role: "img", "aria-label": `Board: ${held.join(", ")}` };
  const edge = (name, labels) =>
    h(
      "div",
      { class: name, "aria-hidden": true },
      [...labels].map((each) => h("span", {}, each)),
    );
  return h(
    "div",
    { class: `board ${game}`, style: { "--columns": columns, "--rows": rows } },
    edge("files", files),
    edge("ranks", ranks),
    h("div", { class: "cells", ...role }, elements),
  );
}

const NEXT = { "-": "X", X: "O", O: "-" };

export const replaced = (text, at, mark) => text.slice(0, at) + mark + text.slice(at + 1);

/** The cells of every line of four alike. */
export function fours(cells, columns) {
  const isLine = (at, line, across) =>
    line.every(
      (each, step) =>
        cells[each] === cells[at] && (each % columns) - (at % columns) === step * across,
    );
  const lines = (at) =>
    [
      [0, 1],
      [1, 0],
      [1, 1],
      [1, -1],
    ].flatMap(([down, across]) => {
      const line = [0, 1, 2, 3].map((step) => at + step * (down * columns + across));
      return isLine(at, line, across) ? line : [];
    });
  return [...cells].flatMap((mark, at) => (mark === "-" ? [] : lines(at)));
}

export const endOfFours = (sides) => (_frame, _names, seat) =>
  seat === null ? "The board is full." : `${sides[seat]} has four in a row, which are ringed.`;

/** A board of two kinds of stones. `cellOf` finds a move's cell, and `actionOf` a cell's move. */
export function stones(board, view, shape) {
  const { sides, nameOf, actionOf = (at) => at, cellOf = (move) => move.action } = shape;
  const { options = [], onMove, onEdit, played, better } = view;
  const winning = shape.hasFours ? fours(board.cells, shape.columns) : [];
  function cell(at) {
    const seat = "XO".indexOf(board.cells[at]);
    const option = options.find((each) => each.action === actionOf(at));
    const edit = () =>
      onEdit({ ...board, cells: replaced(board.cells, at, NEXT[board.cells[at]]) });
    return {
      name: nameOf(at),
      holds: sides[seat]?.toLowerCase(),
      content: h("span", { class: seat < 0 ? "spot" : `stone seat${seat}` }),
      marks: [
        option && cellOf(option) === at && "legal",
        played && cellOf(played) === at && "played",
        better && cellOf(better) === at && "better",
        winning.includes(at) && "winning",
      ],
      onclick: onEdit ? edit : option && (() => onMove(option)),
    };
  }
  return grid({ ...shape, cell, isLive: Boolean(onMove || onEdit) });
}
