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
    esl_alloc | esl_cpu | esl_gamma | esl_ge[nv]* | esl_heap | esl_histogram | esl_huffman | esl_hyperexp) continue ;;
    esl_msashuffle | esl_normal | esl_paml | esl_re* | esl_stretchexp | esl_subcmd | esl_threads) continue ;;
    esl_varint | esl_weibull | esl_workqueue | generic_[mnsv]* | h2_io | p7_domain | p7_gbands | p7_gmx?*) continue ;;
    p7_hit | p7_hmmcache | p7_null3) continue ;;
  esac
  $CC $CFLAGS -Dmain=${name}_main -c $file
done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o hmmer $LIBS
