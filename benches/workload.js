// Calls, objects, arrays, strings, patterns and numbers. The value of the script is each phase's checksum.
let seed = 1;
const below = (bound) => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0, (seed >>> 8) % bound);
const hash = (text) => [...String(text)].reduce((sum, letter) => (Math.imul(sum, 31) + letter.charCodeAt(0)) | 0, 0);
const word = () => Array.from({ length: 2 + below(3) }, () => "tnsrhl"[below(6)] + "eaoi"[below(4)]).join("");

class Tree {
  constructor(depth) {
    this.children = depth ? [new Tree(depth - 1), new Tree(depth - 1)] : [];
  }
  get size() {
    return this.children.reduce((sum, child) => sum + child.size, 1);
  }
}

function calls() {
  const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
  return fibonacci(22) + new Tree(11).size;
}

function arrays() {
  const marks = new Uint8Array(30000), primes = [];
  for (let n = 2; n < marks.length; n++) {
    if (marks[n]) continue;
    primes.push(n);
    for (let multiple = n * n; multiple < marks.length; multiple += n) marks[multiple] = 1;
  }
  return primes.map((prime) => (prime * 7919) % 10007).sort((a, b) => a - b)[1000];
}

function strings() {
  const counts = new Map(), text = Array.from({ length: 1000 }, word).join(" ");
  for (const [found] of text.matchAll(/\b([tn][aeio])\w*?(?:la|ro)\b/g)) counts.set(found, (counts.get(found) ?? 0) + 1);
  const records = text.split(" ").map((name, id) => ({ id, name, share: id / 7 }));
  return hash(JSON.parse(JSON.stringify(records))[500].name + text.replace(/([rs])e/g, "e$1").slice(-99)) + counts.size;
}

function numbers() {
  let x = 1, speed = 0, power = 1n;
  for (let step = 0; step < 40000; step++) x += (speed -= 0.01 * x + 0.001 * speed * Math.abs(speed)) * 0.01;
  for (let n = 1n; n < 400n; n++) power *= n;
  return hash(x.toFixed(9) + power);
}

[calls, arrays, strings, numbers].map((phase) => hash(Array.from({ length: scale }, phase))).join("\n");
