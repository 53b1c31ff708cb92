// How a player is named and linked, on any page.

import { h } from "./dom.js";

export const nameOf = ({ name, id }) => name ?? (id ? `#${id.slice(-6)}` : "unknown");

/** `place` has the game and the source. */
export function playerLink(player, { game, source, has_ratings = true }) {
  const [name, href] = [h("bdi", {}, nameOf(player)), `#/player/${game}/${source}/${player.id}`];
  return player.id && has_ratings ? h("a", { href }, name) : name;
}

export const listed = (items) => items.map((each, at) => [at > 0 && ", ", each]);

export const gamesIn = (count) => `${count.toLocaleString("en")} game${count === 1 ? "" : "s"}`;
