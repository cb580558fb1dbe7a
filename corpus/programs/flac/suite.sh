set -e
export LC_ALL=C
exe=$PWD/$1
raw="--force-raw-format --endian=little --sign=signed --sample-rate=44100"
flac() { "$exe" -s -f "$@"; }
if [ "$2" = first ]; then
  awk -v seed=1 -v frames=60000 -f sound.awk >sound.raw
  for options in -0 -1 -3 -5 "-8 -V" "-l 32 --lax -b 1000 -r 8" "-e -l 6" "-p -l 4" \
    "-A hann;gauss(0.2);welch;partial_tukey(2);punchout_tukey(3);blackman"; do
    flac $raw --channels=2 --bps=16 $options -o out.flac sound.raw
    flac -t out.flac
    cksum out.flac
  done
else
  awk -v seed=2 -v frames=48000 -f sound.awk >sound.raw
  for format in "1 8" "2 16" "2 24" "6 16" "2 32"; do
    flac $raw --channels=${format% *} --bps=${format#* } -S 10x -T ARTIST=someone -o out.flac sound.raw
    flac -a -o analysis out.flac
    flac -d --skip=5000 --until=12000 -o part.wav out.flac
    flac -6 -o again.flac out.flac
    for kind in wav aiff w64 rf64; do
      flac -d -o out.$kind out.flac
      flac -2 --channel-map=none --keep-foreign-metadata -o again.flac out.$kind 2>log
    done
    cksum again.flac part.wav
  done
  flac $raw --channels=2 --bps=16 --replay-gain -o out.flac sound.raw
  flac -d --apply-replaygain-which-is-not-lossless -o out.wav out.flac
fi
