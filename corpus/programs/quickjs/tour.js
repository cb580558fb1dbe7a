(() => {
const show = value => JSON.stringify(value, (key, item) =>
    typeof item == "bigint" ? item.toString(16) : item instanceof Map || item instanceof Set ? [...item] : item, 1);
const words = "It was the best of times, it was the worst of times; Ça a été l'été 1859 — Ωμέγα 😀".split(/[\s,;]+/u);
const numbers = Array.from({length: 200}, (_, i) => (i * 7919 % 211 - 100) / 4);

class Account {
    static #opened = 0;
    static { Account.currency = "EUR"; }
    #balance = 0n;
    history = [];
    constructor(owner) { this.owner = owner; Account.#opened++; }
    get balance() { return this.#balance; }
    #record(amount) { this.history.push(amount); }
    pay(amount) {
        if (this.#balance + amount < 0) throw new RangeError(`${this.owner} is overdrawn`, {cause: amount});
        this.#balance += amount;
        this.#record(amount);
        return this;
    }
    *[Symbol.iterator]() { yield* this.history; }
    static is(value) { return #balance in value; }
}
class Savings extends Account {
    constructor(owner, {rate = 3n, ...rest} = {}) { super(owner); Object.assign(this, {rate}, rest); }
    pay(amount) { return super.pay(amount * (100n + this.rate) / 100n); }
}
function* primes() {
    next: for (let n = 2; ; n++) { for (let d = 2; d * d <= n; d++) if (n % d == 0) continue next; yield n; }
}
async function* delayed(items) { try { for (const item of items) yield await item; } finally { print("closed"); } }

const cases = [
    () => [...new Savings("Ann", {bank: 1}).pay(10n ** 30n).pay(-77n), Account.is({})],
    () => new Account("Bob").pay(-1n),
    () => { let a = 1n; for (let i = 1n; i < 90n; i++) a *= i; return [`${a}`, a % 1000003n, a / 7n ** 40n, a >> 70n, -a & a << 3n, Number(a), BigInt.asIntN(64, a ^ 99n), BigInt("0xfff"), BigInt(1e20), a > 1.5]; },
    () => primes().drop(3).filter(n => n % 4 == 1).map(n => n * n).flatMap(n => [n, -n]).take(20).toArray(),
    () => words.map(w => [w.toUpperCase(), w.toLowerCase(), w.normalize("NFD").normalize("NFC"), w.padStart(9, "._"), w.at(-1), w.codePointAt(0), w.localeCompare("of"), w.repeat(2).lastIndexOf("t"), w.endsWith("s"), w.isWellFormed(), decodeURIComponent(encodeURIComponent(w)), unescape(escape(w))]),
    () => [...words.join(" ").matchAll(/(?<=\s)(?<head>\p{Lu}|[a-f])(\p{L}*?)\b(?!,)/dgiu)].map(m => [m.groups, m.indices]),
    () => [words.join().replace(/(\w)(\w+)/g, "$2$1ay"), words.join().replaceAll("was", "[$&]"), "abab 12".search(/^(ab)\1\s\d{2,3}$/ms)],
    () => numbers.map(n => [n.toFixed(1), (n / 3).toPrecision(7), (n * 1e25).toExponential(), n.toString(2), parseFloat(`${n / 7}e-3`), parseInt(n, 16), Math.round(n), Math.hypot(n, 2), Math.max(n, 0), n ** 2 % 5, n >>> 1, ~n, Number.isSafeInteger(n)]),
    () => [numbers.toSorted((a, b) => a - b), words.toSorted(), numbers.toSpliced(3, 9, 1), numbers.with(2, 0).reverse().copyWithin(0, 50).fill(1, 190), [[1, [2]], , 3].flat(2), numbers.findLast(n => n < 0), numbers.includes(NaN), numbers.reduceRight((a, b) => a + b), numbers.every(isFinite)],
    () => [Int8Array, Uint8ClampedArray, Int16Array, Uint32Array, Float32Array, Float64Array].map(Type => { const a = Type.from(numbers); a.set(a.subarray(5, 20), 1); a.fill(3, 9, 12); return [a.slice(2).sort().join(), new Type(a).reverse().indexOf(3), a.map(n => n * 2).filter(n => n > 9).length, a.toSorted((x, y) => y - x).at(0)]; }),
    () => { const view = new DataView(new ArrayBuffer(32, {maxByteLength: 64})); view.setFloat64(0, Math.PI); view.setInt16(9, -2, true); view.buffer.resize(48); return [view.getUint32(2), view.getBigInt64(0), view.buffer.slice(4).transfer().byteLength]; },
    () => { const a = new Set(words), b = new Set(["of", 1]), m = new Map(numbers.entries()); m.forEach((v, k) => v < 0 && m.delete(k)); return [a.union(b), a.intersection(b), a.difference(b), b.isSubsetOf(a), m, Map.groupBy(words, w => w.length), Object.groupBy(numbers, Math.sign), new WeakMap([[a, 1]]).get(a), new WeakRef(b).deref()]; },
    () => ["2024-02-29T12:30:45.678Z", "1969-07-20T20:17+02:00", "Tue, 15 Nov 1994 08:12:31 GMT"].map(text => { const d = new Date(text); d.setUTCMonth(14, 3); return [d, d.toUTCString(), d.getUTCDay(), d - Date.UTC(2000, 0)]; }),
    () => { const log = [], p = new Proxy({a: 1}, new Proxy({}, {get: (_, trap) => (...args) => (log.push(trap), Reflect[trap](...args))})); p.b = p.a; delete p.a; for (const key in p) log.push(key in p); return [{...p}, Object.isFrozen(Object.freeze(p)), log]; },
    () => { const o = Object.create({base: 1}, {x: {get() { return 2; }, enumerable: true}}); o.y ??= 3; o.y &&= o.z?.[0]?.() ?? 4; return [Object.getOwnPropertyDescriptors(Object.seal(o)), Object.fromEntries(Object.entries(o)), Symbol.for("k").description, String.raw`a\n${o}`]; },
    () => JSON.parse(show({words, numbers, none: null, text: "\t\"\u0001"}), (key, value) => value === 0 ? undefined : value),
    () => [new Function("a", "b", "with (a) return eval('var c = x + b; c') + arguments.length").bind(null, {x: 1})(2), primes.toString()],
    () => { let [a, b = 2, ...c] = words; [a, b] = [b, a]; return [null, "1", 1, true, [], 2n].map(v => [v == 1, v < "2", v + a, typeof v, -v]); },
    () => null.field, () => eval("let a; let a;"), () => JSON.parse("{1}"), () => new RegExp("(a"),
];
for (const run of cases) {
    try { print(show(run()).length); } catch ({name, message}) { print(`${name}: ${message}`); }
}
(async () => {
    for await (const word of delayed(words)) if (word == "worst") break;
    const jobs = [1, Promise.reject(new Error("no")), new Promise(resolve => resolve({then: f => f(2)}))];
    print(show([await Promise.allSettled(jobs), await Promise.any(jobs), await Promise.race(jobs)]));
    await Promise.all(jobs).finally(() => print("done"));
})().catch(print);
})();
