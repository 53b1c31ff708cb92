// One game: each side's rating, and its moves with what they cost.

import { button, classes, h, show } from "../dom.js";
import { ratingLine, reasonList, scaleOf, shownOn } from "../estimate.js";
import { BOARDS, amount, legend, meaningOf, outcome, sideOf, titleOf } from "../games.js";
import { keepQuery, query } from "../kept.js";
import { playerLink } from "../players.js";
import { setUp } from "./position.js";

const WORST_SHOWN = 3;

const said = (game, move) => BOARDS[game]?.spoken?.(move.text) ?? move.text;

function cost({ game, unit }, move) {
  if (move.loss === undefined) return ".";
  if (move.loss === 0) return ", which loses nothing.";
  const better = move.better
    ? ` Better is ${said(game, move.better)}.`
    : " No better move was found.";
  return `, which loses ${amount(move.loss, unit)}.${better}`;
}

function seatCard(review, moves, player, goTo) {
  const { seat, reading, rating, score } = player;
  const judged = moves.filter((move) => move.seat === seat && move.loss !== undefined);
  const worst = judged.filter((move) => move.loss > 0).sort((a, b) => b.loss - a.loss);
  const mean = reading?.mean_loss ?? judged.reduce((sum, x) => sum + x.loss, 0) / judged.length;
  const result = BOARDS[review.game]?.isScoredByMargin
    ? null
    : { 0: "lost", 0.5: "drew", 1: "won" }[score];
  const link = (move) =>
    button(
      `Move ${move.number}: ${said(review.game, move)}${cost(review, move)}`,
      () => goTo(move.ply),
      {
        class: "link",
      },
    );
  const isNamed = player.name || review.source;
  return h(
    "section",
    { class: "card seat" },
    h(
      "h2",
      {},
      sideOf(review.game, seat),
      isNamed && [": ", playerLink(player, review)],
      result && ` (${result})`,
    ),
    reading && ratingLine(reading, shownOn(reading.scale)),
    rating !== null && h("p", {}, `The record states ${Number(rating.toPrecision(4))}.`),
    judged.length > 0 &&
      h("p", { class: "mean" }, `Loses ${amount(mean, review.unit)} a move, where it matters.`),
    worst.length > 0 && [
      h("h3", {}, "Worst moves"),
      reasonList(worst.slice(0, WORST_SHOWN).map(link)),
    ],
    reading?.reasons.length > 0 &&
      h("details", {}, h("summary", {}, "Why this rating"), reasonList(reading.reasons)),
    reading?.is_unusual &&
      h(
        "p",
        { class: "aside" },
        "This play is unlike what the model learnt from, so the rating is less sure than it looks.",
      ),
  );
}

function moveList({ game, unit, mistake }, moves, go) {
  const worst = Math.max(...moves.map((move) => move.loss ?? 0), 1e-9);
  const loss = (move) => move.loss !== undefined && Number(move.loss.toPrecision(3));
  const row = (move) =>
    h(
      "tr",
      { class: classes(move.loss >= mistake && "mistake"), onclick: () => go(move.ply) },
      h("td", { class: "number" }, move.number),
      h("td", {}, sideOf(game, move.seat)),
      h("td", {}, said(game, move)),
      h("td", { class: "number loss", style: { "--share": (move.loss ?? 0) / worst } }, loss(move)),
      h("td", {}, move.better && said(game, move.better)),
    );
  const headers = ["No.", "Side", "Move", unit ? `Loss (${unit})` : "Loss", "Better"].map(
    (text, at) => h("th", { scope: "col", class: at % 3 === 0 && "number" }, text),
  );
  return h(
    "div",
    { class: "scroll moves", tabindex: 0, role: "region", "aria-label": "Moves" },
    h("table", {}, h("thead", {}, h("tr", {}, headers)), h("tbody", {}, moves.map(row))),
  );
}

function notes({ seats, method, unit, notes }) {
  const { scale } = seats.find((each) => each.reading)?.reading ?? {};
  return [
    scale &&
      `Ratings come from this game's moves alone. ${scaleOf(scale.name)}, which may not be the record's.`,
    method && `A loss is how much worse a move is than the best, by ${method}. ${meaningOf(unit)}`,
    method &&
      "The loss a move leaves out positions where all moves are worth the same, or the game is decided.",
    ...notes,
  ].map((each) => each && h("p", { class: "aside" }, each));
}

export function replay(area, review) {
  const { game, frames } = review;
  const { numberOf = (ply) => ply + 1 } = BOARDS[game] ?? {};
  const moves = frames
    .slice(1)
    .map(({ last }, ply) => ({ ...last, ply, number: numberOf(ply, last.seat) }));
  const [line, controls] = [
    h("p", { class: "turn", role: "status" }),
    h("p", { class: "actions steps" }),
  ];
  const felt = h("div", { class: "felt" });
  let now = 0;

  /** Show the position in which move `to` was chosen. */
  function go(to) {
    now = Math.max(0, Math.min(to, moves.length));
    const [frame, move] = [frames[now], moves[now]];
    const { board, payoffs } = frame;
    const mistake = moves.find((each) => each.ply > now && each.loss >= review.mistake);
    const ask = () => setUp(game, board, move && { move, method: review.method });
    const ending =
      payoffs && board
        ? outcome(game, frame)
        : `The record ends here${review.termination ? ` (${review.termination})` : ""}.`;
    const played = move && `Move ${move.number}, ${sideOf(game, move.seat)}: ${said(game, move)}`;
    keepQuery(now ? { move: now + 1 } : {});
    show(line, move ? played + cost(review, move) : ending);
    show(
      controls,
      button("Start", () => go(0), { off: now === 0 }),
      button("Back", () => go(now - 1), { off: now === 0 }),
      button("Next", () => go(now + 1), { off: !move }),
      button("Next mistake", () => go(mistake.ply), { off: !mistake }),
      button("End", () => go(moves.length), { off: !move }),
    );
    show(
      felt,
      board && [
        BOARDS[game].draw(board, { played: move, better: move?.better, isBefore: true }),
        legend(
          game,
          { played: "The move played", better: "A better move" },
          !payoffs && button("Ask about this position", ask, { class: "link" }),
        ),
      ],
    );
    const rows = [...list.querySelectorAll("tbody tr")];
    rows.forEach((each, at) => (each.ariaCurrent = at === now ? "step" : null));
    if (rows[now]) list.scrollTop = rows[now].offsetTop - list.clientHeight / 2;
  }

  function goTo(ply) {
    go(ply);
    line.scrollIntoView({ block: "nearest" });
  }

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && !event.altKey) go(now + step);
  }

  const list = moveList(review, moves, goTo);
  const cards = h(
    "div",
    { class: "pair" },
    review.seats.map((each) => seatCard(review, moves, each, goTo)),
  );
  const brief = ({ seat, reading }) =>
    reading && `${sideOf(game, seat)} ${shownOn(reading.scale)(reading.rating)}`;
  const ratings = review.seats.slice(0, 4).map(brief).filter(Boolean).join(", ");
  show(
    area,
    h(
      "div",
      { class: classes("stage", !frames[0].board && "bare"), onkeydown },
      h(
        "p",
        { class: "aside" },
        [titleOf(game), review.source, review.played].filter(Boolean).join(", "),
      ),
      ratings && h("p", { class: "glance" }, `Ratings: ${ratings}`),
      line,
      controls,
      felt,
      cards,
      h("div", {}, moves.length > 0 && list, notes(review)),
    ),
  );
  go((Number(query().move) || 1) - 1);
  if (!review.source) area.scrollIntoView();
  controls.querySelector("[data-key=Next]").focus({ preventScroll: true });
}
