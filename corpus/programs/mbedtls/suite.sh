set -e
export LC_ALL=C
exe=$PWD/$1
if [ "$2" = first ]; then exec "$exe" selftest -x entropy; fi
cd upstream/tests/data_files
"$exe" inspect test-ca_cat12.crt *.crt crl*.pem *.req.* ec_*prv* rsa_pkcs1_1024* rsa_pkcs8*1024*.pem
