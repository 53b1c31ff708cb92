import { connect } from "../api.js";
import { button, field, form, h, report, select, show, submit, waiting } from "../dom.js";
import { estimateCard } from "../estimate.js";
import { BOARDS, gameSelect, legend, named, outcome, rungName, rungSelects } from "../games.js";
import { keep, kept, remembered } from "../kept.js";

const PACES = Object.entries({ 2: "Slow", 0.8: "Steady", 0.15: "Fast" });

/** `billing` has the game and the agents, and once it has begun, its `show` and if it is `paused`. */
function stage(area, billing, pace) {
  const [{ game, agents, ...begun }, socket] = [billing, connect("watch")];
  const send = (message) =>
    socket.readyState === socket.OPEN && socket.send(JSON.stringify(message));
  const [line, controls] = [
    h("p", { class: "turn" }, waiting("Starting…")),
    h("p", { class: "actions" }),
  ];
  const [felt, side] = [h("div", { class: "felt" }), h("div", { class: "pair" })];
  const { sides, teams, draw, hasSecrets, spoken = (text) => text } = BOARDS[game];
  const before = `The estimate appears ${hasSecrets ? "when the hand is over" : "after a move"}.`;
  let wasPaused = null;

  function update({ ply, frame, readings, paused, ...told }) {
    const { board, last, payoffs } = frame;
    const move = last ? `Move ${ply}, ${sides[last.seat]}: ${spoken(last.text)}.` : "A new game.";
    keep("show", { game, agents, show: told.show, paused });
    line.role = paused ? "status" : null; // read out only at the spectator's own pace
    show(line, move, " ", payoffs && outcome(game, frame));
    show(felt, draw(board, { played: last }), legend(game, { played: "Last move" }));
    if (paused !== wasPaused) {
      const [text, order] = paused ? ["Resume", "resume"] : ["Pause", "pause"];
      const toggle = button(text, () => send({ do: order }), { key: "toggle" });
      show(
        controls,
        toggle,
        button("Step", () => send({ do: "step" })),
      );
    }
    const truth = (seat) => h("p", { class: "aside" }, `In truth: ${rungName(agents[seat])}.`);
    const card = (each, seat) => estimateCard((teams ?? sides)[seat], each, before, truth(seat));
    show(side, readings.map(card));
    if (wasPaused === null) area.scrollIntoView();
    wasPaused = paused;
  }

  const seconds = () => Number(pace.value);
  socket.onopen = () => send({ ...begun, game, agents: agents.map(named), seconds: seconds() });
  socket.onclose = () => report(new Error("The connection to the server has closed."));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (!message.error) return update(message);
    socket.onclose = keep("show", null);
    show(area);
    report(new Error(message.error));
  };
  pace.onchange = () => send({ do: "pace", seconds: seconds() });
  show(area, h("div", { class: "stage" }, line, controls, felt, side));
  return () => {
    socket.onclose = socket.onmessage = null;
    // Closing one that is still opening would count as a failure.
    if (socket.readyState === socket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  };
}

export async function watch(page, _, signal) {
  const games = gameSelect({ toPlay: true, chosen: kept("show")?.game });
  const rungs = rungSelects("watch", games, [1, 0.3]);
  const [pace, area] = [remembered(select(PACES, "0.8"), "pace"), h("div")];
  let stop = () => {};
  signal.addEventListener("abort", () => stop());
  function start(billing) {
    stop();
    if (billing && !signal.aborted) stop = stage(area, billing, pace);
  }
  show(
    page,
    h("h1", {}, "Watch two programs being rated from their moves"),
    form(
      async () => start({ game: games.value, agents: await rungs.chosen() }),
      h("span", { onchange: rungs.load }, field("Game", games)),
      field("First", rungs.selects[0]),
      field("Second", rungs.selects[1]),
      field("Pace", pace),
      submit("Start"),
    ),
    area,
  );
  await rungs.load(); // which also asks for the token, if that is needed
  start(kept("show"));
}
