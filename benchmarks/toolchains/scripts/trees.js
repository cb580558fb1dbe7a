function grow(depth) {
  return depth ? { left: grow(depth - 1), right: grow(depth - 1) } : { name: "leaf" + depth };
}
function weigh(tree) {
  return tree.left ? 1 + weigh(tree.left) + weigh(tree.right) : tree.name.length;
}
for (var round = 0; round < 200; round++) print(weigh(grow(Number(arguments[0]) - round % 3)));
