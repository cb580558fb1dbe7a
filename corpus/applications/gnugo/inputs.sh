set -e
mkdir inputs
problems() { sed 's|games/|upstream/regression/games/|' upstream/regression/$1.tst | head -n $2 > inputs/$1; }
problems reading 2000
problems connection 120
