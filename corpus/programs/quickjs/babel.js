print(Babel.transform(read("upstream/dukpy/jscore/querystring.js"), {presets: [], compact: true}).code.length);
print(Babel.transform(`
class Stack extends Array { top(fallback = null) { return this.length ? this[this.length - 1] : fallback; } }
export const pairs = (...items) => { for (let {key, value} of items) log(\`\${key}: \${value}\`); };
`, {presets: ["es2015"]}).code);
