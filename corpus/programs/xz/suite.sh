set -e
export LC_ALL=C
exe=$PWD/$1
if [ "$2" = first ]; then
  cd upstream/tests/files
  for file in good-*; do "$exe" -dc $file >../out; cksum ../out; done
  for file in bad-*; do if "$exe" -dc $file >../out 2>&1; then exit 1; fi; done
  "$exe" -lvv good-*.xz
  "$exe" --robot -lvv good-*.xz
  "$exe" -dc good-1-delta-lzma2.tiff.xz >../data
  "$exe" -c --delta=dist=3 --lzma2=preset=1 ../data | cksum
else
  cat upstream/src/xz/[a-f]*.c upstream/tests/files/good-1-[ax]* >data
  for options in -0 "-2 -C crc32" "-6 -C sha256" "-4e --block-size=30000" "-F lzma" --lzma2=mf=bt2,nice=16,lc=1,lp=2 \
    --lzma2=mf=bt3,dict=4096 "--x86 --arm64 --lzma2=preset=1" "--arm --sparc --powerpc --lzma2=preset=0"; do
    "$exe" -c $options data >packed
    [ "$("$exe" -dc packed | cksum)" = "$(cksum <data)" ]
    cksum packed
  done
fi
