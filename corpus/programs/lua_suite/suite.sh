set -e
exe=$PWD/$1
case $2 in
first) tests="gc db calls strings literals tpack locals constructs pm utf8" ;;
second) tests="gengc nextvar events vararg closure coroutine goto errors math sort bitwise" ;;
esac
cd upstream/third-party/lua54/testes
setup='_soft, _port, Message = true, true, print
local seed = math.randomseed
seed(1)
function math.randomseed(a, b) return seed(a or 1, b or 0) end'
for test in $tests; do
    "$exe" -E -e "$setup" "$test.lua" >log
    echo "$test passed"
done
