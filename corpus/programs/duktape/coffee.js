var code = CoffeeScript.compile([
    "class Shape",
    "  constructor: (@name, @sides = 0) ->",
    "  describe: => \"#{@name} has #{@sides} sides\"",
    "class Square extends Shape",
    "  constructor: -> super 'square', 4",
    "[first, rest...] = (n * n for n in [1..20] by 3 when n isnt 7)",
    "size = switch",
    "  when 0 < first < 5 then 'small'",
    "  else 'large'",
    "try print new Square().describe?() + size + rest unless /^x+$/i.test size",
    "catch error then throw error"
].join("\n"));
print(code);
eval(code);
