import { field, h, select } from "../../dom.js";
import { grid, replaced } from "../../boards/grid.js";

export const title = "Chess";
export const sides = ["White", "Black"];
export const example = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6";
export const editing = "Paste a FEN, or pick a piece and choose the squares to put it on or clear.";
export const numberOf = (ply, seat) => Math.floor((ply + 1 - seat) / 2) + 1;
export const marks = ["played", "better"];
export const ending = (_frame, _names, seat) =>
  seat === null ? "It is stalemate, or the 75-move rule." : "It is checkmate.";

const [files, ranks] = ["abcdefgh", "87654321"];
const NAMES = { k: "king", q: "queen", r: "rook", b: "bishop", n: "knight", p: "pawn" };
// The variation selector keeps a phone from drawing the pawn as an emoji.
const GLYPHS = { k: "♚", q: "♛", r: "♜", b: "♝", n: "♞", p: "♟\ufe0e" };
// Each right to castle, with where its king and rook must stand.
const RIGHTS = { K: [60, 63], Q: [60, 56], k: [4, 7], q: [4, 0] };

const colourOf = (piece) => (piece === piece.toLowerCase() ? "black" : "white");
const described = (piece) => `${colourOf(piece)} ${NAMES[piece.toLowerCase()]}`;

let inHand = "Q";

/** The `rights` are kept aside, so that one comes back with its king or rook. */
function written(squares, turn, rights) {
  const placed = squares
    .match(/.{8}/g)
    .join("/")
    .replace(/-+/g, (gap) => gap.length);
  const holds = (right) => {
    const [king, rook] = RIGHTS[right] ?? [];
    return squares[king] + squares[rook] === (colourOf(right) === "white" ? "KR" : "kr");
  };
  return { fen: `${placed} ${turn} ${[...rights].filter(holds).join("") || "-"} - 0 1`, rights };
}

export function draw(board, { onEdit, onDraft, played, better }) {
  const [placed, turn = "w", stated = "-"] = board.fen.trim().split(/\s+/);
  const { fen, rights = stated } = board;
  const spread = placed.replace(/\d/g, (gap) => "-".repeat(gap)).replaceAll("/", "");
  const squares = spread.padEnd(64, "-").slice(0, 64);
  // An action holds its two squares, counted from a1.
  const touches = (move, at) =>
    move && [move.action & 63, (move.action >> 6) & 63].includes(at ^ 56);
  function cell(at) {
    const [piece, glyph] = [squares[at], GLYPHS[squares[at].toLowerCase()]];
    const put = replaced(squares, at, piece === inHand ? "-" : inHand);
    return {
      name: files[at % 8] + ranks[at >> 3],
      holds: glyph && described(piece),
      content: glyph && h("span", { class: `piece ${colourOf(piece)}` }, glyph),
      marks: [
        (at + (at >> 3)) % 2 && "dark",
        touches(played, at) && "played",
        touches(better, at) && "better",
      ],
      onclick: onEdit && (() => onEdit(written(put, turn, rights))),
    };
  }
  const drawn = grid({
    game: "chess",
    rows: 8,
    columns: 8,
    cell,
    files,
    ranks,
    isLive: Boolean(onEdit),
  });
  if (!onEdit) return drawn;
  const pieces = [..."KQRBNPkqrbnp"].map((each) => [each, described(each)]);
  const on = (key, work) => ({ "data-key": key, onchange: (event) => work(event.target.value) });
  const turns = [
    ["w", "White"],
    ["b", "Black"],
  ];
  const onTurn = on("turn", (side) => onEdit(written(squares, side, rights)));
  const onFen = {
    ...on("fen", (text) => onEdit({ fen: text })),
    oninput: (event) => onDraft({ fen: event.target.value }),
  };
  return [
    drawn,
    h(
      "div",
      { class: "controls" },
      field(
        "Piece",
        select(
          [...pieces, ["-", "none"]],
          inHand,
          on("piece", (each) => ((inHand = each), onEdit(board))),
        ),
      ),
      field("To move", select(turns, turn, onTurn)),
      field("FEN", h("input", { class: "wide", value: fen, spellcheck: "false", ...onFen })),
    ),
  ];
}
