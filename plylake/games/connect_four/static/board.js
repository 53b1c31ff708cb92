import { stones } from "../../boards/grid.js";

export const title = "Connect Four";
export const sides = ["Red", "Yellow"];
export const example = "4453621";
export const editing = "Choose a cell to make it red, then yellow, then empty. Red moves first.";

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
    return move === view.played && move.seat !== board.turn ? landing + columns : landing;
  }
  const edges = { files: "1234567", ranks: "" };
  const shape = { game: "connect_four", rows, columns, sides, nameOf, actionOf, cellOf };
  return stones(board, view, { ...shape, ...edges });
}
