set -e
mkdir -p libxml
sed -E -e 's/@WITH_(TRIO|THREADS|THREAD_ALLOC|FTP|HTTP|LEGACY|CATALOG|DOCB|ICONV|ICU|MEM_DEBUG|RUN_DEBUG)@/0/' \
  -e 's/@WITH_(MODULES|ZLIB|LZMA)@/0/; s/@WITH_[A-Z0-9_]*@/1/; s/@LIBXML_VERSION_NUMBER@/20914/' \
  upstream/include/libxml/xmlversion.h.in >libxml/xmlversion.h
for file in upstream/*.c; do
  case $file in */test* | */run* | */trio* | */nano* | */xmlcatalog.c) ;; *) $CC $CFLAGS -Dmain=xmllint_main -c $file ;; esac
done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o libxml2 $LIBS
