import { endOfFours, stones } from "../../boards/grid.js";

export const title = "Connect Four";
export const sides = ["Red", "Yellow"];
export const example = "4453621";
export const editing = "Choose a cell to make it red, then yellow, then empty. Red moves first.";
export const prompt = () => "Choose a column. Four in a row wins.";
export const spoken = (text) => `column ${text}`;
export const ending = endOfFours(sides);

const [rows, columns] = [6, 7];
const actionOf = (at) => at % columns;
const nameOf = (at) => `column ${actionOf(at) + 1}, row ${rows - Math.floor(at / columns)}`;

export function draw(board, view) {
  // A move that is still to be made lands on the column, and one that has been made is its top.
  function cellOf(move) {
    const empty = [...board.cells].findLastIndex(
      (x, at) => x === "-" && actionOf(at) === move.action,
    );
    const landing = empty < 0 ? move.action - columns : empty;
    return move === view.played && !view.isBefore ? landing + columns : landing;
  }
  const edges = { files: "1234567", ranks: "" };
  const shape = {
    game: "connect_four",
    rows,
    columns,
    sides,
    nameOf,
    actionOf,
    cellOf,
    hasFours: true,
  };
  return stones(board, view, { ...shape, ...edges });
}
