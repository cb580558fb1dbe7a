set -e
export LC_ALL=C
exe=$PWD/$1
trip() {
  packed=out.$1
  shift
  "$exe" opj_compress -i in.ppm -o $packed "$@" >log
  "$exe" opj_dump -i $packed >log
  "$exe" opj_decompress -i $packed -o out.ppm >log
  "$exe" opj_decompress -i $packed -o out.bmp -d 30,20,100,90 -r 1 >log
  cksum $packed out.ppm out.bmp
}
if [ "$2" = first ]; then
  awk -v seed=1 -f picture.awk >in.ppm
  trip jp2
  trip j2k -r 40,10,1 -p RLCP -SOP -EPH
  trip jp2 -t 64,64 -n 4 -p RPCL -c [32,32] -TP R -PLT -TLM
  trip j2k -M 63 -b 16,32 -p PCRL
  trip j2k -M 1 -mct 0 -ROI c=0,U=3
  for kind in tga pgx raw; do "$exe" opj_decompress -i out.j2k -o out.$kind >log; done
  for kind in tga bmp; do "$exe" opj_compress -i out.$kind -o again.jp2 -n 3 >log; done
else
  awk -v seed=2 -f picture.awk >in.ppm
  trip jp2 -I -q 28,36,44
  trip j2k -I -r 20 -p CPRL -d 3,5 -t 100,70 -n 3
  trip j2k -I -M 8 -r 30,8 -TP L
  trip j2k -r 20,5,1 -POC T1=0,0,3,3,3,CPRL/T1=3,0,3,6,3,LRCP
  "$exe" opj_compress -i in.ppm -o out.j2k -cinema2K 24 >log 2>&1
  "$exe" opj_decompress -i out.jp2 -o out.ppm -l 1 -p 12 -force-rgb -upsample >log
fi
