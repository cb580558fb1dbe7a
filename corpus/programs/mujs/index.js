var index = Object.create(null);
scriptArgs.forEach(function (path) {
    read(path).split("\n").forEach(function (line, number) {
        var pattern = /[A-Za-z_]\w*|"(?:\\.|[^"\\])*"/g, match;
        while ((match = pattern.exec(line))) (index[match[0]] || (index[match[0]] = [])).push(number + 1);
    });
});
Object.keys(index).sort(function (a, b) { return index[b].length - index[a].length || a.localeCompare(b); })
    .slice(0, 50).forEach(function (word) { print(repr({word: word, lines: index[word].slice(0, 5)})); });
