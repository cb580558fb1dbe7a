set -e
export LC_ALL=C
exe=$PWD/$1
if [ "$2" = first ]; then exec "$exe" runtests; fi
mkdir -p out
for options in "" "-n -r" "-m" "-c"; do
  "$exe" xmlwf $options -d out upstream/testdata/largefiles/*
  cksum out/*
done
