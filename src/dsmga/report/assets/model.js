// What is known of the variables, which are named by their position in the matrix. payload.py writes it.

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const capitalized = (text) => text[0].toUpperCase() + text.slice(1);

class Model {
  constructor(data) {
    Object.assign(this, data);
    this.size = this.names.length;
    this.rows = new Uint32Array(this.gaps.length);
    this.columns = new Uint32Array(this.gaps.length);
    this.strongest = 0;
    for (let link = 0, cell = 0; link < this.gaps.length; link++) {
      cell += this.gaps[link];
      this.rows[link] = Math.floor(cell / this.size);
      this.columns[link] = cell % this.size;
      this.strongest = Math.max(this.strongest, Math.abs(this.weights[link]));
    }
    this.homes = this.names.map(() => []);
    this.groups.forEach((members, group) => members.forEach((member) => this.homes[member].push(group)));
    this.tested = new Set(this.independent.map((pair) => this.pairKey(...pair)));
  }

  pairKey(first, second) {
    return Math.min(first, second) * this.size + Math.max(first, second);
  }

  // The links are sorted by row, then by column.
  stored(row, column) {
    let low = 0, high = this.rows.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.rows[middle] - row || this.columns[middle] - column) < 0) low = middle + 1;
      else high = middle;
    }
    return this.rows[low] === row && this.columns[low] === column ? this.weights[low] : undefined;
  }

  weight(row, column) {
    return this.stored(row, column) ?? (this.directed ? undefined : this.stored(column, row));
  }

  // The same three answers as Structure.relation.
  relation(row, column) {
    const weight = this.weight(row, column);
    if (this.clustering) return weight === undefined ? "No link" : `Link of weight ${weight}`;
    if (weight !== undefined) return `They interact, with strength ${weight}`;
    return this.complete || this.tested.has(this.pairKey(row, column)) ? "Independent" : "Untested as a pair";
  }

  // A variable's partners with their weights, strongest first.
  partners(variable) {
    const found = new Map();
    this.weights.forEach((weight, link) => {
      const row = this.rows[link], column = this.columns[link];
      if ((row === variable) === (column === variable)) return;
      const partner = row + column - variable;
      if (Math.abs(weight) >= Math.abs(found.get(partner) ?? 0)) found.set(partner, weight);
    });
    return [...found].sort((one, other) => Math.abs(other[1]) - Math.abs(one[1]));
  }

  // Groups come before the blocks of other levels, and those run from the lowest level up.
  commonGroup(first, second) {
    return this.homes[first].find((group) => this.groups[group].includes(second));
  }

  title(group) {
    if (group < this.groupCount) return `${capitalized(this.nouns[1])} ${group + 1}`;
    return `${group in this.levels ? `Level ${this.levels[group]} block` : "Block"} of ${this.groups[group].length}`;
  }

  role(variable) {
    if (this.bus.includes(variable)) return "Part of the bus";
    if (this.irrelevant.includes(variable)) return "No effect showed";
    return this.homes[variable].length ? "" : `In no ${this.nouns[1]}`;
  }

  choice(variable, gene) {
    return this.choices ? this.choices[variable][gene] : String(gene);
  }

  // The variables whose name holds the query, an exact match first.
  search(query) {
    const wanted = query.toLowerCase(), exact = [], partial = [];
    this.names.forEach((name, variable) => {
      const lower = name.toLowerCase();
      if (lower.includes(wanted)) (lower === wanted ? exact : partial).push(variable);
    });
    return exact.concat(partial);
  }
}
