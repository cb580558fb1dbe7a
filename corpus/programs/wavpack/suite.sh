set -e
export LC_ALL=C
exe=$PWD/$1
trip() {
  "$exe" wavpack -q -y --raw-pcm=44100,"$@" sound.raw -o out.wv
  "$exe" wvunpack -q -y -m --raw out.wv -o out.raw
  cksum out.wv out.raw
}
if [ "$2" = first ]; then
  awk -v seed=1 -v frames=48000 -f sound.awk >sound.raw
  for format in 16,2 16,1 24,2 32,2 32f,2 8,6; do
    for options in -f "-h -m" "-hh -v" -x2; do trip $format $options; done
  done
  trip 16,2 -x4
  trip 1,2
  trip 1,2 -h
else
  awk -v seed=2 -v frames=36000 -f sound.awk >sound.raw
  for format in 16,2 16,1 32f,1; do
    for options in -b3 "-b4 -c -m" "-b256 -cc -h -x1" "-b3 -s0.5 -n -j0"; do trip $format $options; rm -f out.wvc; done
  done
  trip 16,1 -x4
  trip 16,2 -w Artist=someone
  "$exe" wvgain -q out.wv
  "$exe" wvunpack -ss out.wv >log
  for kind in wav w64 caf-be aif; do
    "$exe" wvunpack -q -y --$kind --skip=9000 out.wv -o part.${kind%-*}
    "$exe" wavpack -q -y part.${kind%-*} -o again.wv
  done
fi
