import { button, classes, field, h, select } from "../../dom.js";

export const title = "Leduc hold'em";
export const sides = ["First", "Second"];
export const unit = "chip";
export const example = "KJQ bet call check bet fold";
export const editing =
  "Give the mover's card, the betting so far, and in the second round the public card.";
export const [hasSecrets, isScoredByMargin, marks] = [true, true, []];

const RANKS = { J: "jack", Q: "queen", K: "king" };

const capital = (word) => word[0].toUpperCase() + word.slice(1);
const closer = (bets) => bets.indexOf("call", 1); // of the first round

export function prompt({ bets, chips }) {
  if (bets.at(-1) === "raise") return `It costs ${Math.abs(chips[0] - chips[1])} chips to call.`;
  return `Check, or bet ${closer(bets) < 0 ? 2 : 4} chips.`;
}

export function ending({ board, last }, names, seat) {
  if (last.text === "fold") return `${names[last.seat]} folded.`;
  if (seat === null) return `Both hold a ${RANKS[board.cards[0]]}.`;
  const [own, other] = [seat, 1 - seat].map((each) => RANKS[board.cards[each]]);
  return `A ${board.cards[seat] === board.public ? `pair of ${own}s` : own} beats a ${other}.`;
}

function card(rank, whose, otherwise = "down") {
  const label = `${whose}: ${RANKS[rank] ?? (otherwise === "down" ? "face down" : "not dealt")}`;
  return h(
    "span",
    { class: classes("playing-card", !rank && otherwise), role: "img", "aria-label": label },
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
    button(capital(worded(each, board.bets.at(-1))), bet([...board.bets, each]), { key: each });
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

export function draw(board, { seat = 0, options = [], onMove, onEdit, played, isBefore }) {
  const { cards, chips, bets } = board;
  const nameOf = (at) => (onMove ? (at === seat ? "You" : "Opponent") : sides[at]);
  const hand = (at) =>
    h(
      "div",
      {},
      card(cards[at], nameOf(at)),
      h(
        "span",
        {},
        nameOf(at),
        chips && `: ${chips[at]} in the pot `,
        played?.seat === at && !isBefore && h("strong", { class: "said" }, capital(played.text)),
      ),
    );
  const [words, end] = [bets.map((bet, at) => worded(bet, bets[at - 1])), closer(bets) + 1];
  const rounds = end ? [words.slice(0, end), words.slice(end)] : [words];
  const betting = rounds.map((each, at) => `Round ${at + 1}: ${each.join(", ") || "no bets yet"}.`);
  const choice = (option) =>
    button(capital(option.text), () => onMove(option), {
      key: `bet ${option.action}`,
      class: "primary",
      "data-default": option.action === 0,
    });
  const shared = board.public ? "Public card" : "No public card is dealt";
  const rule = "A pair with the public card wins, else the higher card: K, Q, J.";
  return [
    h(
      "div",
      { class: "board leduc" },
      hand(1 - seat),
      h("div", {}, card(board.public, "Public", "undealt"), h("span", {}, shared)),
      hand(seat),
      h("p", {}, chips && `Pot: ${chips[0] + chips[1]} chips. `, betting.join(" ")),
    ),
    options.length > 0 && h("p", { class: "actions" }, options.map(choice)),
    onMove && h("p", { class: "aside tally" }, rule),
    onEdit && editor(board, onEdit),
  ];
}
