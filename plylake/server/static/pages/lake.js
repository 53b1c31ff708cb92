// The lake's games, and the search for a player.

import { call } from "../api.js";
import {
  button,
  counted,
  field,
  form,
  h,
  labelled,
  select,
  show,
  submit,
  table,
  waiting,
} from "../dom.js";
import { titleOf } from "../games.js";
import { keep, keepQuery, kept, query } from "../kept.js";
import { listed, playerLink } from "../players.js";

const [PAGE, MOST_SEATS] = [25, 4];
const HEADERS = ["Players", "Score", "Game", "Source", "Played (UTC)", "Moves", "Analysis"];

function gameRow(row) {
  const { game, source, game_id, played, n_moves, seats } = row;
  const score = (seat) => (seat.score === null ? "?" : Number(seat.score.toFixed(2)));
  const few = seats.slice(0, MOST_SEATS);
  const names = listed(
    few.map((seat) => playerLink(seat, row)),
    seats.length === 2 ? " v " : ", ",
  );
  return [
    h("div", { class: "names" }, names, seats.length > MOST_SEATS && ", …"),
    labelled("score", few.map(score).join("–")),
    titleOf(game),
    labelled("in", source),
    played,
    n_moves > 0 && labelled("moves", n_moves),
    h("a", { href: `#/analyse/game/${game}/${source}/${game_id}` }, "Analyse"),
  ];
}

function playerList({ players, has_more_players }) {
  const where = (each) =>
    ` ${counted(each.games, "game")} of ${titleOf(each.game)}, in ${each.source}`;
  const item = (each) =>
    h("li", {}, playerLink(each, each), h("span", { class: "aside" }, where(each)));
  return [
    h("h2", {}, "Players"),
    h("ul", { class: "found" }, players.map(item)),
    has_more_players && h("p", { class: "aside" }, "There are more. Type more of the name."),
    h("h2", {}, "Their games"),
  ];
}

function nothing({ sources }, asked) {
  if (!sources.length)
    return ["The lake has no games yet. ", h("a", { href: "#/play" }, "Play one"), "."];
  if (!asked.player) return "No game fits.";
  return "No stored name has those words. Names are stored only where that was asked for, as with ingest --keep-names.";
}

export async function gameList(area) {
  const list = h("div");
  const sources = select([["/", "All"]]);
  const player = h("input", { type: "search", maxlength: 200, placeholder: "Any part of a name" });
  // What has been typed since the search in the address.
  const draft = () => `search ${query().player ?? ""}`;
  player.value = kept(draft(), query().player ?? "");
  player.oninput = () => keep(draft(), player.value);

  function find() {
    keep(draft(), null);
    const [game, source] = sources.value.split("/");
    const asked = Object.entries({ game, source, player: player.value.trim() }).filter(
      ([, x]) => x,
    );
    return load(Object.fromEntries(asked));
  }

  async function load(asked) {
    const mine = h("p", { role: "status" }, waiting("Looking…"));
    show(list, mine);
    keepQuery(asked);
    const found = await call(`games?${new URLSearchParams(asked)}`).catch((error) => {
      mine.remove();
      throw error;
    });
    if (!mine.isConnected) return;
    const option = ([game, name]) =>
      h("option", { value: `${game}/${name}` }, `${titleOf(game)}: ${name}`);
    show(sources, sources.options[0], found.sources.map(option));
    sources.value = `${asked.game}/${asked.source}`;
    sources.value ||= "/";
    if (!found.games.length) return show(list, h("p", { role: "status" }, nothing(found, asked)));
    const offset = Number(asked.offset ?? 0);
    const turn = (text, to, off) => button(text, () => load({ ...asked, offset: to }), { off });
    const isUnnamed = found.games.some(({ seats }) => seats.some((each) => each.id && !each.name));
    show(
      list,
      found.players.length > 0 && playerList(found),
      table("Games", HEADERS, found.games.map(gameRow), "cards"),
      h(
        "p",
        { class: "actions" },
        turn("Later", Math.max(offset - PAGE, 0), offset === 0),
        turn("Earlier", offset + PAGE, !found.has_more),
        isUnnamed &&
          h("span", { class: "aside" }, "An unnamed player is one whose name was not stored."),
      ),
    );
  }

  show(area, form(find, field("Player", player), field("Source", sources), submit("Find")), list);
  await load(query());
}
