import { field, h, select } from "../../dom.js";
import { stones } from "../../boards/grid.js";

export const title = "Othello";
export const sides = ["Black", "White"];
export const unit = "disc";
export const example = "f5d6c3d3c4f4f6f3e6e7";
export const editing = "Choose a square to make it black, then white, then empty.";

const [files, ranks] = ["abcdefgh", "12345678"];
const nameOf = (at) => files[at % 8] + ranks[at >> 3];

export function draw(board, view) {
  const count = (mark) => board.cells.split(mark).length - 1;
  const onchange = (event) => view.onEdit({ ...board, turn: Number(event.target.value) });
  const turn = select([...sides.entries()], board.turn, { onchange, "data-key": "turn" });
  return [
    stones(board, view, { game: "othello", rows: 8, columns: 8, files, ranks, sides, nameOf }),
    h("p", { class: "aside tally" }, `Black ${count("X")}, White ${count("O")}`),
    view.onEdit && field("To move", turn),
  ];
}
