var words = "It was the best of times, it was the worst of times; Ça a été l'été 1859 — Ωμέγα".split(/[\s,;]+/);
var numbers = [];
for (var i = 0; i < 200; i++) numbers.push((i * 7919 % 211 - 100) / 4);

function Account(owner) { this.owner = owner; this.history = []; }
Account.prototype = {
    get balance() { return this.history.reduce(function (a, b) { return a + b; }, 0); },
    set balance(value) { this.pay(value - this.balance); },
    pay: function (amount) {
        "use strict";
        if (this.balance + amount < 0) throw new RangeError(this.owner + " is overdrawn");
        this.history.unshift(amount);
    }
};

var cases = [
    function () { var a = new Account("Ann"); a.balance = 5; a.balance++; try { a.pay(-9); } finally { print(a instanceof Account); } },
    function () { return words.map(function (w) { return [w.toUpperCase(), w.toLowerCase(), w.charAt(1), w.charCodeAt(0), w.localeCompare("of"), w.concat(w).lastIndexOf("t"), (" " + w).trim().substring(3, 1), w.slice(-2), w.split(""), decodeURIComponent(encodeURIComponent(w)), encodeURI(w)]; }); },
    function () { var s = words.join(" "); return [s.replace(/(\w)(\w+)/g, "$2$1ay"), s.replace("was", "[$&]"), s.match(/\b[^a-f\d]{2,4}?(?=s)|(?:of)+(?!,)/gi), s.replace(/\d/g, function (d) { return d * 2; }), "abab 12".search(/^(ab)\1\s\d{2,3}$/m)]; },
    function () { return numbers.map(function (n) { return [n.toFixed(1), (n / 3).toPrecision(7), (n * 1e25).toExponential(3), n.toString(2), parseFloat(n / 7 + "e-3"), parseInt(n, 16), Math.round(n), Math.pow(n, 3), Math.max(n, 0), Math.atan2(n, 2), n % 5, n >>> 1, ~n ^ n << 2]; }); },
    function () { var a = numbers.slice(5).sort(function (x, y) { return x - y; }); a.splice(3, 9, 1, 2); a.shift(); a.length = 90; a[500] = 1; delete a[4]; return [a.reverse().concat(words.sort(), 1), a.indexOf(1), a.lastIndexOf(2), a.filter(isFinite), a.some(isNaN), a.every(isFinite), a.reduceRight(Math.min)]; },
    function () { return ["2024-02-29T12:30:45.678Z", "1969-07-20T20:17:00+02:00"].map(function (text) { var d = new Date(text); d.setUTCMonth(14, 3); d.setUTCHours(30); return [d, d.toUTCString(), d.getUTCDay(), d - Date.UTC(2000, 0)]; }); },
    function () { var o = Object.create({base: 1}, {x: {get: function () { return 2; }, enumerable: true}}), keys = []; o.y = 3; Object.defineProperty(o, "y", {writable: false}); for (var key in o) keys.push(key in o, o.hasOwnProperty(key)); return [keys, Object.getOwnPropertyDescriptor(Object.seal(o), "x"), Object.isFrozen(Object.freeze(o)), Object.getOwnPropertyNames(Math), Object.keys(words)]; },
    function () { return JSON.parse(JSON.stringify({words: words, numbers: numbers, none: null, text: "\t\"\u0001"}, ["words", "numbers", "none", "text"], "\t"), function (key, value) { return value === 0 ? undefined : value; }); },
    function () { return new Function("a", "b", "with (a) return eval('var c = x + b; c') + arguments.length").bind(null, {x: 1}).apply(null, [2]); },
    function () { return [null, undefined, "1", 0x1f, true, [], new Number(1), new String("a")].map(function (v) { return [v == 1, v < "2", v >= 1, v + "a", typeof v, -v, !v, Object.prototype.toString.call(v)]; }); },
    function () { var n = 0; outer: do { switch (n % 4) { case 0: n += 3; continue outer; case 1: n *= 2; default: n--; n |= 8; n += 5; } if (n > 99) break; } while (true); return n; },
    function () { return null.field; }, function () { return eval("var 1a"); }, function () { return JSON.parse("{1}"); }, function () { return new RegExp("(a"); }
];
cases.push(
    function () { return [Int8Array, Uint8ClampedArray, Int16Array, Uint32Array, Float32Array, Float64Array].map(function (Type) { var a = new Type(numbers); a.set(a.subarray(5, 20), 1); a[3] += a[4]; return new Float64Array(a); }); },
    function () { var view = new DataView(new ArrayBuffer(32)), b = new Buffer("some text, some more"); view.setFloat64(0, Math.PI); view.setInt16(9, -2, true); b.writeUInt32BE(77, 2); b.copy(b, 8, 0, 4); return [view.getUint32(2), Buffer.concat([b, b.slice(3).fill(65)]).toString(), b.readIntLE(1, 3), b]; },
    function () { var data = {words: words, numbers: numbers, flags: [true, null, 1e10, NaN]}; return [CBOR.decode(CBOR.encode(data)), Duktape.dec("jx", Duktape.enc("jx", data, null, 2)), Duktape.enc("jc", data)]; },
    function () { var bytes = new TextEncoder().encode(words.join()); return ["hex", "base64"].map(function (code) { return new TextDecoder().decode(Duktape.dec(code, Duktape.enc(code, bytes))); }); },
    function () { var p = new Proxy({a: 1}, {get: function (o, k) { return Reflect.get(o, k); }, set: function (o, k, v) { return Reflect.set(o, k, v); }, has: Reflect.has, ownKeys: Reflect.ownKeys, deleteProperty: Reflect.deleteProperty}); p.b = p.a; delete p.a; return ["b" in p, Object.keys(p), Object.assign({}, p), Symbol.for("k").toString()]; },
    function () { var T = Duktape.Thread, t = new T(function (n) { for (;;) n = T.yield(n * 2); }), out = []; for (var i = 0; i < 20; i++) out.push(T.resume(t, i)); return out; },
    function () { for (var i = 0, ended = 0; i < 50; i++) { var o = {}; o.self = o; Duktape.fin(o, function () { ended++; }); } Duktape.gc(); return [ended, new Error("here").stack]; },
    function () { return words.map(function (w) { return [w.repeat(2), w.startsWith("t"), w.includes("s"), w.substr(1, 2), String.fromCodePoint(w.codePointAt(0)), unescape(escape(w))]; }); }
);
cases.forEach(function (run) {
    try { print(JSON.stringify([run()]).length); } catch (error) { print(error); }
});
