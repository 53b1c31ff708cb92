// A turn that is entered a checker at a time. The server lists the boards that legal plays leave,
// and a step is allowed only if one of those can still be reached.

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
  #known = new Map();

  constructor({ checkers, turn, roll }, options) {
    const [high, low] = [Math.floor(roll / 10), roll % 10];
    this.#seat = turn;
    this.#ends = new Map(options.map((option) => [String(option.after.checkers), option]));
    this.#steps = [{ checkers, dice: high === low ? [low, low, low, low] : [high, low] }];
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

  #step({ checkers, dice }, from) {
    for (const [at, die] of dice.entries()) {
      const next = {
        checkers: stepped(checkers, this.#seat, from, die),
        dice: dice.toSpliced(at, 1),
      };
      if (next.checkers && this.#leadsToAnEnd(next)) return next;
    }
    return null;
  }

  #leadsToAnEnd(step) {
    const key = `${step.checkers} ${step.dice}`;
    if (!this.#known.has(key)) {
      const goesOn = (_, from) => from !== OFF && this.#step(step, from);
      this.#known.set(key, this.#ends.has(String(step.checkers)) || step.checkers[0].some(goesOn));
    }
    return this.#known.get(key);
  }

  canMove(from) {
    return !this.chosen && this.#step(this.#steps.at(-1), from) !== null;
  }

  move(from) {
    this.#steps.push(this.#step(this.#steps.at(-1), from));
  }

  jumpTo(option) {
    this.#steps = [this.#steps[0], { checkers: option.after.checkers, dice: [] }];
  }

  swap() {
    this.dice.reverse();
  }

  undo() {
    this.#steps.pop();
  }
}
