import { call } from "../api.js";
import { field, form, h, select, show, submit } from "../dom.js";
import { gameSelect, named, rungSelects, titleOf } from "../games.js";
import { remembered } from "../kept.js";
import { openTable, sit } from "./table.js";

async function lobby(page) {
  const games = gameSelect({ toPlay: true });
  const rungs = rungSelects("play", games, [0.5]);
  const name = h("input", { required: true, maxlength: 200, autocomplete: "nickname" });
  const seats = Object.entries(["First", "Second"]);
  const seat = remembered(select(seats), "seat");
  const keep = h("input", { type: "checkbox", checked: localStorage.keep === "true" });
  name.value = localStorage.name ?? "";
  name.oninput = keep.oninput = () =>
    Object.assign(localStorage, { name: name.value, keep: keep.checked });
  async function start() {
    const { table } = await call("tables", {
      game: games.value,
      opponent: named((await rungs.chosen())[0]),
      name: name.value,
      seat: Number(seat.value),
      keep_name: keep.checked,
    });
    location.hash = `#/play/${table}`;
  }
  const open = openTable();
  const back = open && h("a", { href: `#/play/${open.key}` }, "Go back to it");
  show(
    page,
    h("h1", {}, "Play and be rated"),
    h(
      "p",
      {},
      "Your rating is read from your moves alone, whoever wins. Finished games are stored.",
    ),
    open &&
      h("p", { class: "card" }, `Your game of ${titleOf(open.game)} is not over. `, back, "."),
    form(
      start,
      field("Your name", name),
      h("span", { onchange: rungs.load }, field("Game", games)),
      field("Opponent", rungs.selects[0]),
      field("You move", seat),
      h("label", { class: "check" }, keep, "Store my name, so that others can see it in Explore"),
      submit("Start"),
    ),
  );
  await rungs.load();
}

export const play = (page, [key], signal) => (key ? sit(page, key, signal) : lobby(page));
