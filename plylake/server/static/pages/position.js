import { call } from "../api.js";
import { button, field, form, h, show, submit, table } from "../dom.js";
import { BOARDS, gameSelect, sideOf } from "../games.js";

let handedOver = null;

/** Go to this page, with a board from another. */
export function setUp(game, board) {
  handedOver = { game, board };
  location.hash = "#/analyse/position";
}

export async function position(area) {
  const games = gameSelect({ chosen: handedOver?.game });
  const [felt, side] = [h("div"), h("div", { role: "status" })];
  let [game, board] = [games.value, handedOver?.board];
  handedOver = null;

  function draw(changed, better) {
    board = BOARDS[game].completed?.(changed) ?? changed;
    show(felt, BOARDS[game].draw(board, { onEdit: draw, better }));
    show(side, h("p", { class: "aside" }, BOARDS[game].editing));
  }

  async function reset() {
    const chosen = games.value;
    const start = await call(`${chosen}/start`);
    if (chosen !== games.value) return;
    game = chosen;
    draw(start.board);
  }

  async function ask() {
    const asked = board;
    const { moves, method, unit, ...found } = await call(`${game}/advice`, { board });
    if (asked !== board) return;
    const behind = (move) => Number((moves[0].value - move.value).toFixed(3));
    const rows = moves.map((move) => [
      move.text,
      move.mate ? `mate in ${move.mate}` : move.value,
      behind(move),
    ]);
    draw(found.board ?? board, moves[0]);
    show(
      side,
      h(
        "section",
        { class: "card" },
        h("h2", {}, `${sideOf(game, moves[0].seat)} should play ${moves[0].text}`),
        h("div", { class: "moves" }, table("Moves", ["Move", "Value", "Loss"], rows)),
        h("p", { class: "aside" }, `In ${unit} for the mover, by ${method}.`),
      ),
    );
  }

  show(
    area,
    form(
      ask,
      h("span", { onchange: reset }, field("Game", games)),
      button("Reset", reset),
      submit("Ask the search"),
    ),
    h("div", { class: "columns" }, felt, side),
  );
  await (board ? draw(board) : reset());
}
