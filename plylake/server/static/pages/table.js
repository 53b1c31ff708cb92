// A person's game against an agent.

import { call } from "../api.js";
import { button, confirmed, h, report, show, waiting } from "../dom.js";
import { estimateCard, inBrief, reasonList } from "../estimate.js";
import { BOARDS, legend, outcome, rungName } from "../games.js";

const PAUSE = matchMedia("(prefers-reduced-motion)").matches ? 0 : 450;
const MOVES_TOLD = 3;

/** The game that this browser left unfinished, if any. */
export const openTable = () => JSON.parse(localStorage.table ?? "null");

function noteOpen(key, view) {
  if (view && !view.is_over) localStorage.table = JSON.stringify({ key, game: view.game });
  else if (openTable()?.key === key) localStorage.removeItem("table");
}

function namesIn({ game, seat }) {
  const { sides, teams } = BOARDS[game];
  return sides.map((side, at) => (at === seat ? "You" : teams ? side : "Your opponent"));
}

/** The moves that led to the last of these frames, back to the person's own latest. */
function latest(view, frames) {
  const { spoken = (text) => text } = BOARDS[view.game];
  const moves = frames.slice(1).map((frame) => frame.last);
  const own = moves.findLastIndex((move) => move.seat === view.seat && !move.is_forced);
  const told = moves.slice(Math.max(own, 0)).slice(-MOVES_TOLD - 1);
  return told.map((move) => `${namesIn(view)[move.seat]}: ${spoken(move.text)}.`).join(" ");
}

function turnLine(view, frame, isBusy) {
  const { teams, prompt } = BOARDS[view.game];
  if (isBusy) {
    const isTheirs = frame.actor !== null && frame.actor !== view.seat;
    return waiting(isTheirs ? `${namesIn(view)[frame.actor]} is thinking…` : "One moment…");
  }
  if (!view.is_over) return [h("strong", {}, "Your turn. "), prompt?.(frame.board)];
  if (!view.resigned) {
    const own = teams?.map((team, at) => (at === view.seat % 2 ? "You and your partner" : team));
    return outcome(view.game, frame, own ?? namesIn(view));
  }
  if (!view.stored)
    return [h("strong", {}, "You gave up"), " before moving, so nothing is stored."];
  return [h("strong", {}, "Your opponent wins. "), "You resigned."];
}

function ratingCard({ game, reading, stored }) {
  const toYou = (reason) => reason.replace(/^They /, "You ").replace(/^Their /, "Your ");
  // They could help while the game goes on. Those about single moves are in its analysis.
  const reasons = stored && reading.estimate?.reasons?.filter((each) => /^The(y|ir) /.test(each));
  const when = BOARDS[game].hasSecrets ? "when the hand is over" : "after your first move";
  const told = reasons && reasonList(reasons.map(toYou));
  return estimateCard("Your rating", reading, `It appears ${when}.`, told);
}

export async function sit(page, key, signal) {
  const leave = () => h("a", { href: "#/play" }, "Change game or opponent");
  show(page, h("p", { role: "status" }, waiting("Finding your game…")));
  let view = await call(`tables/${key}`).catch((error) => {
    if (error.status === 404) noteOpen(key, null);
    show(page, h("h1", {}, "Play"), h("p", {}, h("a", { href: "#/play" }, "Start another game")));
    throw error;
  });
  let [isBusy, asked] = [false, performance.now()];
  const [heading, glance] = [h("h1"), h("p", { class: "glance", "aria-hidden": true })];
  const line = h("div", { class: "turn", role: "status" });
  const [felt, side] = [h("div", { class: "felt" }), h("div")];

  /** `meanwhile` are the frames to show until the server answers. */
  async function act(path, body = {}, meanwhile = view.frames) {
    if (isBusy) return;
    isBusy = true;
    report(null);
    const seen = path === "again" ? 0 : view.frames.length;
    draw(meanwhile);
    try {
      view = await call(`tables/${key}/${path}`, { round: view.round, ...body });
      for (let at = seen; at < view.frames.length - 1 && !signal.aborted; at++) {
        draw(view.frames.slice(0, at + 1));
        const pause = BOARDS[view.game].pause?.(view.frames[at].board) ?? PAUSE;
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    } catch (error) {
      view = await call(`tables/${key}`); // the move may have been played all the same
      throw error;
    } finally {
      [isBusy, asked] = [false, performance.now()];
      draw();
    }
  }

  function onMove({ action, text, after }) {
    const [ply, think_ms] = [view.frames.length - 1, Math.round(performance.now() - asked)];
    const last = { seat: view.seat, action, text };
    const own = {
      board: after ?? view.frames[ply].board,
      last,
      actor: after ? 1 - view.seat : null,
    };
    return act("moves", { ply, action, think_ms }, [...view.frames, own]);
  }

  async function resign() {
    const { round } = view;
    if (await confirmed("Resign this game? It will count as a loss.", "Yes, resign", "Play on"))
      await act("resign", { round });
  }

  function actions() {
    const { stored, game } = view;
    if (!view.is_over)
      return [view.may_resign && button("Resign", resign, { off: isBusy }), leave()];
    if (isBusy) return leave();
    const place = stored && !stored.is_barred && `${game}/${stored.source}`;
    return [
      button("Play again", () => act("again"), { class: "primary", "data-default": true }),
      place && h("a", { href: `#/analyse/game/${place}/${stored.game_id}` }, "Analyse this game"),
      place && h("a", { href: `#/player/${place}/${stored.player_id}` }, "Your page"),
      leave(),
    ];
  }

  function draw(frames = view.frames) {
    const [frame, { title, sides, teams, draw: drawBoard }] = [frames.at(-1), BOARDS[view.game]];
    const options = isBusy ? [] : view.options;
    const played = frames.findLast((each) => each.last && !each.last.is_forced)?.last;
    noteOpen(key, view);
    show(heading, `${title}: you are ${sides[view.seat]}`);
    show(
      line,
      h("p", {}, turnLine(view, frame, isBusy)),
      h("p", { class: "aside" }, latest(view, frames)),
    );
    show(
      felt,
      drawBoard(frame.board, { seat: view.seat, options, onMove, played }),
      legend(view.game, { played: "Last move", legal: !view.is_over && "You may play here" }),
      h("p", { class: "actions" }, actions()),
    );
    felt.ariaBusy = isBusy;
    if (isBusy) return;
    const others = `${teams ? "The other three" : "Opponent"}: ${rungName(view.opponent)}.`;
    show(
      side,
      ratingCard(view),
      h("p", { class: "aside" }, "Playing as ", h("bdi", {}, view.name), `. ${others}`),
    );
    show(glance, `Rating: ${inBrief(view.reading.estimate)}`);
    felt.querySelector("[data-key='Play again']")?.focus({ preventScroll: true });
  }

  show(
    page,
    h("div", { class: "stage" }, h("div", { class: "title" }, heading, glance), line, felt, side),
  );
  draw();
  felt.querySelector("[data-default]")?.focus({ preventScroll: true });
}
