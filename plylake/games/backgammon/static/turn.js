// A turn that is entered a checker at a time. The server lists the boards that legal plays leave,
// and a step is allowed only if one of those can still be reached.

import { keep, kept } from "../../kept.js";

const [OFF, HOME, BAR] = [0, 6, 25];

function stepped(checkers, seat, from, die) {
  const [own, other] = [[...checkers[seat]], [...checkers[1 - seat]]];
  const [to, highest] = [Math.max(from - die, OFF), own.findLastIndex(Boolean)];
  if (!own[from] || (highest === BAR && from !== BAR)) return null;
  if (to === OFF ? highest > HOME || (die > from && from !== highest) : other[BAR - to] > 1)
    return null;
  if (to !== OFF && other[BAR - to]) [other[BAR - to], other[BAR]] = [0, other[BAR] + 1];
  [own[from], own[to]] = [own[from] - 1, own[to] + 1];
  return seat ? [other, own] : [own, other];
}

export class Turn {
  #seat;
  #ends;
  #steps;
  #name;
  #known = new Map();

  constructor({ checkers, turn, roll }, options) {
    const [high, low] = [Math.floor(roll / 10), roll % 10];
    this.#seat = turn;
    this.#ends = new Map(options.map((option) => [String(option.after.checkers), option]));
    this.#name = `${checkers} ${turn} ${roll}`;
    const start = { checkers, dice: high === low ? [low, low, low, low] : [high, low] };
    this.#steps = kept("turn")?.name === this.#name ? kept("turn").steps : [start];
  }

  #set(steps) {
    this.#steps = keep("turn", { name: this.#name, steps }).steps;
  }

  get checkers() {
    return this.#steps.at(-1).checkers;
  }

  get dice() {
    return this.#steps.at(-1).dice;
  }

  get hasBegun() {
    return this.#steps.length > 1;
  }

  get chosen() {
    return this.#ends.get(String(this.checkers));
  }

  /** Each way for a checker to use one die, the smaller first. */
  #ways({ checkers, dice }, from) {
    const way = (die) => ({
      to: Math.max(from - die, OFF),
      checkers: stepped(checkers, this.#seat, from, die),
      dice: dice.toSpliced(dice.indexOf(die), 1),
    });
    return [...new Set(dice)]
      .sort()
      .map(way)
      .filter((next) => next.checkers && this.#leadsToAnEnd(next));
  }

  #leadsToAnEnd(step) {
    const key = `${step.checkers} ${step.dice}`;
    if (!this.#known.has(key)) {
      const goesOn = (_, from) => from !== OFF && this.#ways(step, from).length;
      this.#known.set(key, this.#ends.has(String(step.checkers)) || step.checkers[0].some(goesOn));
    }
    return this.#known.get(key);
  }

  /**
   * By point, what taking a checker there leaves. It uses the fewest dice, and hits nothing on the
   * way if it can. Where it must hit one of two, the player has to go a die at a time.
   */
  destinations(from) {
    const [found, hits] = [new Map(), (step) => step.checkers[1 - this.#seat][BAR]];
    let reached = this.chosen ? [] : this.#ways(this.#steps.at(-1), from);
    while (reached.length) {
      for (const [to, ways] of Map.groupBy(reached, (each) => each.to)) {
        const gentlest = ways.filter((each) => hits(each) === Math.min(...ways.map(hits)));
        const isClear = new Set(gentlest.map((each) => String(each.checkers))).size === 1;
        if (isClear && !found.has(to)) found.set(to, gentlest[0]);
      }
      reached = reached.flatMap((each) => (each.to === OFF ? [] : this.#ways(each, each.to)));
    }
    return found;
  }

  move(from, to) {
    this.#set([...this.#steps, this.destinations(from).get(to)]);
  }

  jumpTo(option) {
    this.#set([this.#steps[0], { checkers: option.after.checkers, dice: [] }]);
  }

  undo() {
    this.#set(this.#steps.slice(0, -1));
  }

  finish() {
    keep("turn", null);
    return this.chosen;
  }
}
