set -e
for template in upstream/easel/esl_config.h.in upstream/src/p7_config.h.in; do
  { echo '#include "settings.h"'; sed 's/^#undef [A-Za-z0-9_]*//' $template; } >$(basename $template .in)
done
for file in upstream/easel/e*.c upstream/src/*.c upstream/src/impl_sse/*.c; do
  name=$(basename $file .c)
  case $name in
    hmmbuild | hmmsearch | hmmalign | hmmemit | hmmpress | hmmscan | phmmer | jackhmmer | hmmer) ;;
    hmm* | nhmm* | alimask | makehmmerdb | itest* | cachedb* | *_banded | *_chk | *_rescaled | *mpi* | p7_hmmd*) continue ;;
    esl_avx* | esl_neon | esl_vmx | esl_swat | esl_dsqdata | esl_mixgev | esl_json | esl_msafile2 | vitscore) continue ;;
  esac
  $CC $CFLAGS -Dmain=${name}_main -c $file
done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o hmmer $LIBS
