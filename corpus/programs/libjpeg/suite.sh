set -e
export LC_ALL=C
exe=$PWD/$1
cd upstream/testimages
run() { tool=$1; shift; "$exe" $tool -outfile out "$@"; cksum out; }
if [ "$2" = first ]; then
  for options in "-rgb -icc test1.icc" "-sample 2x1 -dct fast -optimize" "-sample 1x2 -restart 1" "-grayscale" \
    "-quality 100 -dct float -scans test.scan" "-progressive -restart 5B" "-arithmetic -restart 2" \
    "-arithmetic -progressive -sample 1x1" "-sample 3x2 -smooth 20" "-smooth 10 -quality 30 -baseline"; do
    run cjpeg $options testorig.ppm
    mv out made.jpg
    for options in -ppm "-nosmooth -dct fast -bmp" "-dct float -targa" "-crop 62x62+71+71" "-skip 15,31" -grayscale; do
      run djpeg $options made.jpg
    done
  done
  for picture in vgl*.bmp; do run cjpeg -progressive $picture; done
else
  for scale in 1 2 3 4 5 6 7 9 10 11 12 13 14 15 16; do run djpeg -scale $scale/8 testorig.jpg; done
  for options in "-colors 200 -gif" "-colors 64 -onepass -bmp" "-colors 99 -onepass -dither ordered -gif0" \
    "-colors 30 -dither none -os2" "-fast -gif"; do
    run djpeg $options testimgint.jpg
    mv out made
    run cjpeg made
  done
  for options in "" -nosmooth "-dither none" "-nosmooth -dither none"; do run djpeg -rgb565 -bmp $options testorig.jpg; done
  for options in "-rotate 90" "-rotate 180 -trim" "-rotate 270 -progressive" "-flip horizontal" "-flip vertical" \
    "-transpose -arithmetic" "-transverse -crop 120x90+20+50" "-grayscale -optimize" "-wipe 40x40+16+16" \
    "-crop 300x200+16+16 -copy all"; do
    run jpegtran $options testimgari.jpg
  done
fi
