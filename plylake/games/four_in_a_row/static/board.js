import { endOfFours, stones } from "../../boards/grid.js";

export const title = "Four-in-a-row";
export const sides = ["Black", "White"];
export const example = "e2 d2 e3 d3 e1 e4";
export const editing = "Choose a cell to make it black, then white, then empty. Black moves first.";
export const prompt = () => "Choose any empty cell. Four in a row wins.";
export const ending = endOfFours(sides);
export const marks = ["played", "better"];

const [files, ranks] = ["abcdefghi", "1234"];
const nameOf = (at) => files[at % 9] + ranks[Math.floor(at / 9)];

export const draw = (board, view) =>
  stones(board, view, {
    game: "four_in_a_row",
    rows: 4,
    columns: 9,
    files,
    ranks,
    sides,
    nameOf,
    hasFours: true,
  });
