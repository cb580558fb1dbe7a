set -e
export LC_ALL=C
exe=$PWD/$1
for colours in 3 14 200 5000; do awk -v colours=$colours -f picture.awk >$colours.pam; done
photo=upstream/examples/test_ref.ppm
trip() {
  "$exe" cwebp "$@" -o out.webp
  "$exe" webpinfo -bitstream_info out.webp >log
  for options in -pam "-ppm -nofancy -incremental" "-yuv -resize 200 70" "-bmp -crop 8 8 60 50 -flip" \
    "-pam -dither 60 -alpha_dither" "-tiff -resize 50 160"; do
    "$exe" dwebp -quiet out.webp $options -o out
  done
  cksum out.webp out
}
if [ "$2" = first ]; then
  for method in 0 1 2 3 4 5 6; do trip -m $method -q $((20 + method * 12)) $photo; done
  for options in "-sharp_yuv -af" "-size 2500 -pass 4" "-nostrong -segments 1 -low_memory" "-psnr 38 -pre 3 -print_ssim" \
    "-resize 190 100 -preset drawing -print_lsim"; do
    trip $options $photo
  done
  trip -alpha_q 40 -alpha_filter best 5000.pam
  trip -blend_alpha 0xc0e0d0 200.pam
  trip -resize 90 80 14.pam
else
  for level in 0 3 6 8; do trip -z $level $photo; done
  for picture in *.pam; do trip -z 7 $picture; done
  trip -z 9 14.pam
  trip -near_lossless 40 $photo
  "$exe" img2webp -mixed 3.pam 14.pam 14.pam 200.pam 5000.pam -o out.webp
  "$exe" webpinfo out.webp
fi
