-- Strings, tables, closures and arithmetic: ranks a text's words, indexes them in a trie and compares them.
local text = ...

local counts, words = {}, {}
for word in text:gmatch("%a+") do
  if not counts[word] then words[#words + 1] = word end
  counts[word] = (counts[word] or 0) + 1
end
table.sort(words, function(a, b)
  if counts[a] ~= counts[b] then return counts[a] > counts[b] end
  return a < b
end)

local trie, nodes = {}, 0
for _, word in ipairs(words) do
  local node = trie
  for i = 1, #word do
    local letter = word:sub(i, i)
    if not node[letter] then node[letter], nodes = {}, nodes + 1 end
    node = node[letter]
  end
end

local function distance(a, b)
  local row = {}
  for j = 0, #b do row[j] = j end
  for i = 1, #a do
    local diagonal, letter = row[0], a:byte(i)
    row[0] = i
    for j = 1, #b do
      local best = diagonal + (letter == b:byte(j) and 0 or 1)
      if row[j] + 1 < best then best = row[j] + 1 end
      if row[j - 1] + 1 < best then best = row[j - 1] + 1 end
      diagonal, row[j] = row[j], best
    end
  end
  return row[#b]
end

local lines = { nodes }
for rank = 2, #words, 3 do
  local word = words[rank]
  lines[#lines + 1] = ("%s %d %d"):format(word:upper(), counts[word], distance(word, words[rank - 1]))
end
lines[#lines + 1] = text:gsub("(%a+), (%a+)", "%2 and %1"):reverse()
return table.concat(lines, "\n")
