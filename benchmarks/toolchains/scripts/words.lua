local counts, words = {}, {}
for line in io.lines((...)) do
  for word in line:lower():gmatch("%w+") do
    if not counts[word] then words[#words + 1] = word end
    counts[word] = (counts[word] or 0) + 1
  end
end
table.sort(words, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
for rank = 1, 200 do print(words[rank], counts[words[rank]]) end
