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
cases.forEach(function (run) {
    try { print(JSON.stringify([run()]).length); } catch (error) { print(error); }
});
