set -e
export LC_ALL=C
exe=$PWD/$1
trip() { "$exe" opus_demo "$@" sound.raw out.raw 2>log; cksum out.raw; }
if [ "$2" = first ]; then
  awk -v seed=1 -v frames=70000 -f sound.awk >sound.raw
  trip voip 8000 1 7000 -complexity 1
  trip voip 16000 1 20000 -inbandfec -loss 15 -dtx
  trip voip 12000 2 18000 -cbr -framesize 60 -complexity 3
  trip voip 48000 2 28000 -inbandfec -loss 10
  trip voip 24000 2 8000 -sweep 1000 -sweep_max 60000 -framesize 10 -dtx
else
  awk -v seed=2 -v frames=100000 -f sound.awk >sound.raw
  trip audio 48000 2 96000
  trip audio 48000 1 32000 -cvbr -loss 10
  trip audio 48000 2 12000 -random_framesize -random_fec -sweep 1500 -sweep_max 90000
  trip restricted-lowdelay 48000 2 64000 -framesize 2.5 -cbr -loss 5
  trip audio 24000 2 40000 -framesize 120 -forcemono
  "$exe" test_opus_projection
fi
