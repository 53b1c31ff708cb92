// How a player is named and linked, on any page.

import { h } from "./dom.js";

export const nameOf = ({ name, id }) => name ?? (id ? `Unnamed ${id.slice(-4)}` : "Unknown");

/** `place` has the game and the source. */
export function playerLink(player, { game, source }) {
  const [name, href] = [h("bdi", {}, nameOf(player)), `#/player/${game}/${source}/${player.id}`];
  return player.id && source ? h("a", { href }, name) : name;
}

export const listed = (items, between = ", ") => items.map((each, at) => [at > 0 && between, each]);
