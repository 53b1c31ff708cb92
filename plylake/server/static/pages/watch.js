import { connect } from "../api.js";
import { button, field, form, h, report, select, show, submit } from "../dom.js";
import { estimateCard } from "../estimate.js";
import { BOARDS, gameSelect, named, outcome, rungName, rungSelects } from "../games.js";

const PACES = [
  ["2", "Slow"],
  ["0.8", "Steady"],
  ["0.15", "Fast"],
];
const ESTIMATES_DRAWN = 200;

function stage(area, game, agents, pace) {
  const socket = connect("watch");
  const send = (message) =>
    socket.readyState === socket.OPEN && socket.send(JSON.stringify(message));
  const [line, felt, controls, side] = [h("p"), h("div"), h("p", { class: "actions" }), h("div")];
  const { sides, teams, draw } = BOARDS[game];
  const histories = agents.map(() => []);
  let wasPaused = null;

  function update({ ply, frame, estimates, paused }) {
    const { board, last, payoffs } = frame;
    const move = last ? `Move ${ply}, ${sides[last.seat]}: ${last.text}.` : "A new game.";
    line.role = paused ? "status" : null; // read out only at the spectator's own pace
    show(line, move, " ", payoffs && outcome(game, payoffs));
    show(felt, draw(board, { played: last }));
    if (paused !== wasPaused) {
      const [text, order] = paused ? ["Resume", "resume"] : ["Pause", "pause"];
      const toggle = button(text, () => send({ do: order }), { key: "toggle" });
      show(
        controls,
        toggle,
        button("Step", () => send({ do: "step" })),
      );
      wasPaused = paused;
    }
    const cards = estimates.map((estimate, seat) => {
      const history = histories[seat];
      const isNew = JSON.stringify(estimate) !== JSON.stringify(history.at(-1));
      if (estimate && !estimate.error && isNew) history.push(estimate);
      history.splice(0, history.length - ESTIMATES_DRAWN);
      return estimateCard(
        `${(teams ?? sides)[seat]}: ${rungName(agents[seat])}`,
        estimate,
        history,
      );
    });
    show(side, cards);
  }

  socket.onopen = () => send({ game, agents: agents.map(named), seconds: Number(pace.value) });
  socket.onclose = () => report(new Error("The connection to the server has closed."));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (!message.error) return update(message);
    socket.onclose = null;
    report(new Error(message.error));
  };
  pace.onchange = () => send({ do: "pace", seconds: Number(pace.value) });
  show(area, h("div", { class: "columns" }, h("div", {}, line, controls, felt), side));
  return () => {
    socket.onclose = socket.onmessage = null;
    socket.close();
  };
}

export async function watch(page, _, signal) {
  const games = gameSelect({ toPlay: true });
  const rungs = rungSelects(games, [1, 0.3]);
  const [pace, area] = [select(PACES, "0.8"), h("div")];
  let stop = () => {};
  signal.addEventListener("abort", () => stop());
  function start() {
    stop();
    stop = stage(area, games.value, rungs.chosen(), pace);
  }
  show(
    page,
    h("h1", {}, "Watch two agents, and see how they are read"),
    form(
      start,
      h("span", { onchange: rungs.load }, field("Game", games)),
      field("First (Elo)", rungs.selects[0]),
      field("Second (Elo)", rungs.selects[1]),
      field("Pace", pace),
      submit("Start"),
    ),
    area,
  );
  await rungs.load();
}
