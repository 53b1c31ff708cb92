import { field, h, select } from "../../dom.js";
import { stones } from "../../boards/grid.js";

export const title = "Othello";
export const sides = ["Black", "White"];
export const unit = "disc";
export const example = "f5d6c3d3c4f4f6f3e6e7d7g6f8f7g5h6h4g4h3h5";
export const editing = "Choose a square to make it black, then white, then empty.";

const [files, ranks] = ["abcdefgh", "12345678"];
const nameOf = (at) => files[at % 8] + ranks[at >> 3];

const discsIn = (board) => [..."XO"].map((mark) => board.cells.split(mark).length - 1);

export const prompt = () => "Choose a dotted square.";

export function ending({ board }) {
  const [black, white] = discsIn(board);
  const empty = black + white < 64 && black !== white ? " Empty squares go to the winner." : "";
  return `Neither side can move, and Black has ${black} discs to White's ${white}.${empty}`;
}

export function draw(board, view) {
  const [black, white] = discsIn(board);
  const onchange = (event) => view.onEdit({ ...board, turn: Number(event.target.value) });
  const turn = select([...sides.entries()], board.turn, { onchange, "data-key": "turn" });
  return [
    stones(board, view, { game: "othello", rows: 8, columns: 8, files, ranks, sides, nameOf }),
    h("p", { class: "aside tally" }, `Discs: Black ${black}, White ${white}`),
    view.onEdit && field("To move", turn),
  ];
}
