import { button, classes, field, h } from "../../dom.js";

export const title = "Belote Contrée";
export const sides = ["North", "East", "South", "West"];
export const teams = ["North-South", "East-West"];
export const unit = "point";
export const example =
  "JS 9S AS KS QS AH 7H 7D | TS 8S TH KH 8D 9D JD QD | 7S QH JH 9H 8H AD TD 7C | " +
  "KD AC TC KC QC JC 9C 8C | 120S pass pass pass JS 8S 7S 8C";
export const editing =
  "Write the hands of North, East, South and West, then the calls and the cards played. " +
  "The solver sees every hand.";

const SIGNS = { S: "♠", H: "♥", D: "♦", C: "♣" };
const SUITS = { S: "spades", H: "hearts", D: "diamonds", C: "clubs" };
const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const PLACES = ["near", "left", "far", "right"];

const isRed = (text) => /[HD]$/.test(text);
const signed = (text) => text.replace(/[SHDC]$/, (suit) => `${SIGNS[suit]}\ufe0e`);
const spoken = (card) => `${RANKS[card[0]] ?? card[0]} of ${SUITS[card[1]]}`;
const face = (card) => [h("span", {}, card[0].replace("T", "10")), h("span", {}, signed(card[1]))];

function picture(card, ...marks) {
  const look = classes("suited", isRed(card) && "red", ...marks);
  return h("span", { class: look, role: "img", "aria-label": spoken(card) }, face(card));
}

function hand(board, at, place, { options, onMove, played, better }) {
  const { hands, counts, calls, contract, turn } = board;
  function card(text) {
    if (!onMove)
      return picture(text, text === played?.text && "played", text === better?.text && "better");
    const option = options.find((each) => each.text === text);
    return button(face(text), () => onMove(option), {
      off: !option,
      key: text,
      class: classes(
        "suited",
        isRed(text) && "red",
        board.is_playing && options.length && !option && "barred",
      ),
      "aria-label": spoken(text),
      "data-default": Boolean(option),
    });
  }
  const back = () => h("span", { class: "suited down" });
  const cards = hands[at]?.map(card) ?? Array.from({ length: counts[at] }, back);
  const said = board.is_playing
    ? contract.taker === at && "took"
    : calls.findLast((_, number) => number % 4 === at);
  return h(
    "div",
    {
      class: classes("hand", place, turn === at && "to-move"),
      role: "group",
      "aria-label": sides[at],
    },
    h("p", {}, h("strong", {}, sides[at]), said && ` ${signed(said)}`),
    h("div", {}, cards),
  );
}

function summary({ calls, contract, points, is_playing }) {
  const auction = calls.map((call, at) => `${sides[at % 4][0]} ${signed(call)}`).join(", ");
  const lines = [h("p", { class: "aside" }, `Auction: ${auction || "no calls yet"}`)];
  if (!is_playing) return lines;
  const { value, trump, taker, doubles } = contract;
  const bid = `${value === 250 ? "Capot" : value} ${signed(trump)} by ${sides[taker]}`;
  const score = teams.map((team, at) => `${team} ${points[at]}`).join(", ");
  return [
    h("p", { class: "tally" }, `${bid}${["", ", coinché", ", surcoinché"][doubles]}. ${score}.`),
    lines,
  ];
}

function biddingBox(options, onMove) {
  const choice = (option) =>
    button(signed(option.text), () => onMove(option), {
      key: option.text,
      class: classes(isRed(option.text) && "red"),
      "aria-label": option.text.replace(/[SHDC]$/, (suit) => ` ${SUITS[suit]}`),
      "data-default": option.text === "pass",
    });
  const isBid = (option) => /[SHDC]$/.test(option.text);
  return [
    h("p", { class: "actions" }, options.filter((each) => !isBid(each)).map(choice)),
    h(
      "div",
      { class: "bids", role: "group", "aria-label": "Bids" },
      options.filter(isBid).map(choice),
    ),
  ];
}

function editor(board, onEdit) {
  const onchange = (event) => onEdit({ ...board, record: event.target.value });
  const text = h("textarea", { rows: 4, spellcheck: "false", "data-key": "record", onchange });
  text.value = board.record;
  return h("div", { class: "controls" }, field("The deal and the moves so far", text));
}

export function draw(board, { seat = 2, options = [], onMove, onEdit, played, better }) {
  const placeOf = (at) => PLACES[(at - seat + 4) % 4];
  const view = { options, played, better };
  return [
    h(
      "div",
      { class: "board belote" },
      sides.map((_, at) =>
        hand(board, at, placeOf(at), { ...view, onMove: at === seat && onMove }),
      ),
      h(
        "div",
        { class: "trick", role: "group", "aria-label": "The trick" },
        board.trick.map((each) => picture(each.card, placeOf(each.seat))),
      ),
    ),
    summary(board),
    onMove && !board.is_playing && biddingBox(options, onMove),
    onEdit && editor(board, onEdit),
  ];
}
