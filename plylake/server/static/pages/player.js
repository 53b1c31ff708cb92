import { call } from "../api.js";
import { iso } from "../chart.js";
import {
  button,
  counted,
  field,
  h,
  labelled,
  report,
  select,
  show,
  table,
  waiting,
} from "../dom.js";
import { axisOf, ratingLine, scaleOf, shownOn } from "../estimate.js";
import { titleOf } from "../games.js";
import { keepQuery, query } from "../kept.js";
import { listed, nameOf, playerLink } from "../players.js";
import { timeline } from "../timeline.js";

const [PAGE, MOST_NAMES] = [25, 5];
const CROWDS =
  "Among three sides or more, the chance is their expected score: the share of rivals beaten, " +
  "or the chance of winning if the mode names only winners.";

const gamesIn = (count) => counted(count, "game");

function company(label, players, place) {
  const links = listed(players.map((each) => playerLink(each, place)));
  const summary = h("summary", {}, labelled(label, `${players.length} players`));
  if (players.length > MOST_NAMES) return h("details", {}, summary, links);
  return players.length > 0 && h("div", { class: "names" }, labelled(label, links));
}

function gameTable({ games, modes, scale }, place) {
  const signed = { signDisplay: "exceptZero", minimumFractionDigits: scale.decimals };
  const percent = (chance) => labelled("chance", `${Math.round(100 * chance)}%`);
  const change = (by) => h("span", { class: by < 0 && "fall" }, by.toLocaleString("en", signed));
  const address = (each) => `#/analyse/game/${place.game}/${each.source}/${each.game_id}`;
  const columns = [
    ["Played (UTC)", (each) => each.played],
    ["Mode", (each) => modes.some((x) => x.mode) && each.mode],
    ["Teammates", (each) => company("with", each.teammates, place)],
    ["Opponents", (each) => company("against", each.opponents, place)],
    ["Chance", (each) => each.chance !== null && percent(each.chance)],
    ["Result", (each) => h("strong", {}, each.result)],
    ["Rating change", (each) => labelled("rating", change(each.change))],
    ["Moves", (each) => each.has_moves && h("a", { href: address(each) }, "Analyse")],
  ].filter(([, cell]) => games.some(cell));
  const rows = games.map((each) => columns.map(([, cell]) => cell(each)));
  const headers = columns.map(([header]) => header);
  return table("Games", headers, rows, "cards");
}

function career({ by_date, points, precision }, now, scale) {
  const when = ({ x }) => (by_date ? `(${iso(x).slice(0, precision)})` : `after game ${x}`);
  const told = (point) => `${shownOn(scale)(point.rating)} ${when(point)}`;
  const best = points.reduce((one, other) => (other.rating > one.rating ? other : one));
  const peak = [points[0], points.at(-1)].includes(best) ? "" : `, with a peak of ${told(best)}`;
  const conclusion =
    points.length > 1
      ? `The rating went from ${told(points[0])} to ${told(points.at(-1))}${peak}.`
      : `The rating was ${told(points[0])}.`;
  const look = { height: 240, xTitle: !by_date && "Game number", yTitle: axisOf(scale), now };
  return timeline(conclusion, points, look);
}

function agentPage({ name, family, n_games, ...rated }, { game, source, id }) {
  const href = `#/explore/?${new URLSearchParams({ game, source, player_id: id })}`;
  const kind = family ? ` of the family “${family}”` : "";
  return [
    h("h1", {}, h("bdi", {}, name)),
    h("p", { class: "aside" }, `${titleOf(game)}: a program${kind}, on the ladder “${source}”`),
    rated.rating !== null &&
      h(
        "section",
        { class: "card", "aria-label": "Rating" },
        ratingLine(rated, (value) => value.toFixed(0)),
        h(
          "p",
          { class: "aside" },
          `Elo, as measured against the others${n_games ? ` in ${gamesIn(n_games)}` : ""}.`,
        ),
      ),
    h("p", {}, h("a", { href }, "See its games")),
  ];
}

function ratingCard({ now, scale, mode, modes, chart, warnings }, load) {
  const choice = (each) => [each.mode ?? "", `${each.mode ?? "No mode"} (${gamesIn(each.games)})`];
  const onchange = (event) => load({ mode: event.target.value });
  const choices = select(modes.map(choice), mode ?? "", { onchange, "data-key": "mode" });
  return h(
    "section",
    { class: "card", "aria-label": "Rating" },
    h(
      "div",
      { class: "standing" },
      ratingLine(now, shownOn(scale)),
      modes.length > 1 && field("Mode", choices),
    ),
    career(chart, now, scale),
    h(
      "p",
      { class: "aside" },
      `${scaleOf(scale.name)}. The rating is 90% likely to lie in the shaded band.`,
      modes.length > 1 && " The chart has this mode's games, but all games move the rating.",
    ),
    warnings.map((each) => h("p", { class: "aside", role: "note" }, each)),
  );
}

export async function player(page, [game, source, id], leaving) {
  let latest = null;

  async function load(changes) {
    const asked = (latest = new URLSearchParams({ ...query(), ...changes }));
    const found = await call(`players/${game}/${source}/${id}?${asked}`);
    if (leaving.aborted || asked !== latest) return;
    keepQuery(asked);
    report(null);
    if (found.agent) return show(page, agentPage(found.agent, { game, source, id }));
    const [name, offset] = [nameOf({ name: found.name, id }), Number(asked.get("offset"))];
    const [end, all] = [offset + found.games.length, found.n_games];
    const turn = (text, to, off) => button(text, () => load({ offset: Math.max(to, 0) }), { off });
    document.title = `plylake: ${name}`;
    show(
      page,
      h("h1", {}, h("bdi", {}, name)),
      h("p", { class: "aside" }, `${titleOf(game)}: ${gamesIn(all)} in the source ${source}`),
      ratingCard(found, load),
      h("h2", {}, found.modes.length > 1 ? "Games, in all modes" : "Games"),
      gameTable(found, { game, source }),
      (all > PAGE || offset > 0) &&
        h(
          "p",
          { class: "actions" },
          turn("Later", Math.min(offset, all) - PAGE, offset === 0),
          turn("Earlier", end, end >= all),
          end > offset && h("span", { class: "aside" }, `${offset + 1} to ${end} of ${all}`),
        ),
      found.games.some((each) => each.sides > 2) && h("p", { class: "aside" }, CROWDS),
    );
    if ("offset" in changes) page.querySelector("h2").scrollIntoView();
  }

  const search = h("a", { href: "#/explore" }, "Find a player in Explore.");
  const lost = () => show(page, h("h1", {}, "Player"), h("p", {}, search));
  if (!id) return lost();
  show(page, h("p", { role: "status" }, waiting("Rating the games…")));
  await load({}).catch((error) => {
    lost();
    if (!leaving.aborted) throw error;
  });
}
