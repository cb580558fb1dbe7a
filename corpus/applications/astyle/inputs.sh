set -e
mkdir inputs
for _ in 1 2 3; do cat upstream/src/AS[BF]*.cpp; done > inputs/parser.cpp
for _ in 1 2 3 4 5; do cat upstream/src/astyle_main.cpp upstream/src/*.h upstream/src/AS[LR]*.cpp; done > inputs/rest.cpp
sed 's/^[[:space:]]*//' inputs/rest.cpp > inputs/flat.cpp
