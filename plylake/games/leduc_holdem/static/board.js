import { button, classes, field, h, select } from "../../dom.js";

export const title = "Leduc hold'em";
export const sides = ["First", "Second"];
export const unit = "chip";
export const example = "KJQ bet call check bet fold";
export const editing =
  "Give the mover's card, the betting so far, and in the second round the public card.";

const RANKS = { J: "jack", Q: "queen", K: "king" };

function card(rank, whose) {
  const label = `${whose}: ${RANKS[rank] ?? "face down"}`;
  return h(
    "span",
    { class: classes("playing-card", !rank && "down"), role: "img", "aria-label": label },
    rank,
  );
}

/** With nothing to call, a call is a check and a raise is a bet. */
const worded = (bet, before) =>
  before === "raise" ? bet : ({ call: "check", raise: "bet" }[bet] ?? bet);

function editor(board, onEdit) {
  const choices = [["", "unknown"], ...Object.entries(RANKS)];
  const rank = (label, value, changed) => {
    const onchange = (event) => onEdit({ ...board, ...changed(event.target.value || null) });
    return field(label, select(choices, value ?? "", { onchange, "data-key": label }));
  };
  const hand = (side, seat) =>
    rank(`${side}'s card`, board.cards[seat], (each) => ({ cards: board.cards.with(seat, each) }));
  const bet = (bets) => () => onEdit({ ...board, bets, chips: null });
  const add = (each) =>
    button(worded(each, board.bets.at(-1)), bet([...board.bets, each]), { key: each });
  return h(
    "div",
    { class: "controls" },
    sides.map(hand),
    rank("Public card", board.public, (each) => ({ public: each })),
    h(
      "p",
      { class: "actions" },
      ["call", "raise"].map(add),
      button("Undo", bet(board.bets.slice(0, -1))),
    ),
  );
}

export function draw(board, { seat = 0, options = [], onMove, onEdit }) {
  const { cards, chips, bets } = board;
  const hand = (at) =>
    h(
      "div",
      {},
      card(cards[at], sides[at]),
      h("span", {}, sides[at], chips && `: ${chips[at]} in`),
    );
  const betting = bets.map((bet, at) => worded(bet, bets[at - 1])).join(", ") || "No bets yet";
  const choice = (text, action) => {
    const option = options.find((each) => each.action === action);
    const attributes = { off: !option, key: text, "data-default": action === 0 };
    return button(worded(text, bets.at(-1)), () => onMove(option), attributes);
  };
  return [
    h(
      "div",
      { class: "board leduc" },
      hand(1 - seat),
      h(
        "div",
        {},
        card(board.public, "Public"),
        h("span", {}, chips ? `Pot: ${chips[0] + chips[1]}` : "Public"),
      ),
      hand(seat),
      h("p", {}, betting),
    ),
    onMove && h("p", { class: "actions" }, ["call", "raise", "fold"].map(choice)),
    onEdit && editor(board, onEdit),
  ];
}
