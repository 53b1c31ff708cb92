import { button, classes, field, h, select } from "../../dom.js";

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
export const [hasSecrets, marks] = [true, ["played", "better"]];

const TRICK_MS = 1500;
const SIGNS = { S: "♠", H: "♥", D: "♦", C: "♣" };
const SUITS = { S: "spades", H: "hearts", D: "diamonds", C: "clubs" };
const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const CALLS = { pass: "Pass", coinche: "Double", surcoinche: "Redouble" };
const PLACES = ["near", "left", "far", "right"];

const isRed = (text) => /[HD]$/.test(text);
const signed = (text) => text.replace(/[SHDC]$/, (suit) => `${SIGNS[suit]}\ufe0e`);
const inFull = (card) => `${RANKS[card[0]] ?? card[0]} of ${SUITS[card[1]]}`;
const face = (card) => [h("span", {}, card[0].replace("T", "10")), h("span", {}, signed(card[1]))];

const contractOf = ({ value, trump }) => `${value === 250 ? "capot" : value} ${signed(trump)}`;

export const spoken = (text) => CALLS[text]?.toLowerCase() ?? signed(text.replace(/^T/, "10"));
export const pause = (board) => (board.trick.length === 4 ? TRICK_MS : undefined);

export function prompt({ is_playing, trick }) {
  if (!is_playing) return "Pass, or bid points and a trump suit.";
  return trick.length % 4 ? "Choose a white card." : "Choose a card to lead.";
}

export function ending({ board: { contract, points, belote }, payoffs }) {
  if (!contract) return "Everybody passed.";
  const team = contract.taker % 2;
  const bonus = belote !== null && belote % 2 === team ? ", and 20 for belote" : "";
  const verdict = payoffs[team] > 0 ? "made" : "failed to make";
  return `${teams[team]} ${verdict} the contract of ${contractOf(contract)}, with ${points[team]} points${bonus}.`;
}

function picture(card, ...marks) {
  const look = classes("suited", isRed(card) && "red", ...marks);
  return h("span", { class: look, role: "img", "aria-label": inFull(card) }, face(card));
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
      "aria-label": inFull(text),
      "data-default": Boolean(option),
    });
  }
  const back = () => h("span", { class: "suited down" });
  const cards = hands[at]?.map(card) ?? Array.from({ length: counts[at] }, back);
  const said = board.is_playing
    ? contract.taker === at && "(taker)"
    : calls.findLast((_, number) => number % 4 === at);
  return h(
    "div",
    {
      class: classes("hand", place, turn === at && "to-move"),
      role: "group",
      "aria-label": sides[at],
    },
    h("p", {}, h("strong", {}, sides[at], onMove && " (you)"), said && ` ${spoken(said)}`),
    h("div", {}, cards),
  );
}

function lastTrick({ cards, winner }) {
  const shown = cards.map(({ card, seat }) => h("span", {}, sides[seat][0], picture(card)));
  const label = `Last trick, to ${sides[winner]}`;
  return h(
    "div",
    { class: "last-trick aside", role: "group", "aria-label": label },
    `${label}:`,
    shown,
  );
}

function summary({ calls, contract, points, is_playing, last_trick }) {
  const auction = calls.map((call, at) => `${sides[at % 4][0]} ${spoken(call)}`).join(", ");
  if (!is_playing)
    return calls.length > 4 && h("p", { class: "aside tally" }, `Auction: ${auction}`);
  const doubled = ["", ", doubled", ", redoubled"][contract.doubles];
  const score = teams.map((team, at) => `${team} ${points[at]}`).join(", ");
  return [
    h(
      "p",
      { class: "aside tally" },
      `Contract: ${contractOf(contract)} by ${sides[contract.taker]}${doubled}. Points: ${score}.`,
    ),
    last_trick && lastTrick(last_trick),
  ];
}

function biddingBox(options, onMove) {
  const isBid = (option) => /[SHDC]$/.test(option.text);
  const values = [...new Set(options.filter(isBid).map((each) => each.text.slice(0, -1)))];
  const value = select(
    values.map((each) => [each, each]),
    values[0],
    { "aria-label": "Points to bid", "data-key": "value" },
  );
  const bid = (suit) =>
    button(signed(suit), () => onMove(options.find((each) => each.text === value.value + suit)), {
      key: `bid ${suit}`,
      class: classes(isRed(suit) && "red"),
      "aria-label": `Bid in ${SUITS[suit]}`,
    });
  const other = (option) =>
    button(CALLS[option.text], () => onMove(option), { "data-default": option.text === "pass" });
  return h(
    "p",
    { class: "actions bids" },
    options.filter((each) => !isBid(each)).map(other),
    values.length > 0 && h("span", {}, "Bid ", value, Object.keys(SUITS).map(bid)),
  );
}

function editor(board, onEdit, onDraft) {
  const [onchange, oninput] = [onEdit, onDraft].map(
    (tell) => (event) => tell({ ...board, record: event.target.value }),
  );
  const text = h("textarea", {
    rows: 4,
    spellcheck: "false",
    "data-key": "record",
    onchange,
    oninput,
  });
  text.value = board.record;
  return h("div", { class: "controls" }, field("The deal and the moves so far", text));
}

export function draw(
  board,
  { seat = 2, options = [], onMove, onEdit, onDraft, played, better, isBefore },
) {
  const trick = isBefore && board.turn !== null && board.trick.length === 4 ? [] : board.trick;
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
        trick.map((each) =>
          picture(each.card, placeOf(each.seat), each.card === played?.text && "played"),
        ),
      ),
    ),
    onMove && !board.is_playing && biddingBox(options, onMove),
    summary(board),
    onEdit && editor(board, onEdit, onDraft),
  ];
}
