set -e
from=upstream/expat
for file in lib/xmlparse lib/xmlrole lib/xmltok tests/chardata tests/memcheck tests/minicheck tests/structdata \
  xmlwf/codepage xmlwf/readfilemap xmlwf/xmlfile; do
  $CC $CFLAGS -c $from/$file.c
done
$CC $CFLAGS -Dmain=runtests_main -c $from/tests/runtests.c
$CC $CFLAGS -Dmain=xmlwf_main -c $from/xmlwf/xmlwf.c
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o expat $LIBS
