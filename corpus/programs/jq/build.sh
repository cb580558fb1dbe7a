set -e
onig=upstream/vendor/oniguruma/src
mkdir -p src
od -v -An -tu1 upstream/src/builtin.jq | sed 's/[0-9][0-9]*/&,/g' >src/builtin.inc
echo '#define JQ_CONFIG ""' >src/config_opts.inc
printf '#define SIZEOF_%s\n' 'INT 4' 'LONG 8' 'LONG_LONG 8' 'VOIDP 8' >config.h
defines="-D_GNU_SOURCE -DIEEE_8087 -DUSE_DECNUM"
for name in LIBONIG STDINT_H INTTYPES_H UNISTD_H SYS_TYPES_H SYS_TIME_H ALLOCA_H ALLOCA MEMMEM ISATTY SETENV \
    STRPTIME STRFTIME TIMEGM GMTIME_R LOCALTIME_R GETTIMEOFDAY TM_TM_GMT_OFF \
    FLOOR CEIL ROUND TRUNC FABS SQRT POW EXP EXP2 LOG LOG2 LOG10 SIN COS ATAN FREXP LDEXP MODF; do
    defines="$defines -DHAVE_$name"
done
files="$(ls upstream/src/*.c | grep -v inject_errors) upstream/vendor/decNumber/decContext.c upstream/vendor/decNumber/decNumber.c"
for name in regcomp regenc regerror regexec regparse regsyntax regversion st ascii utf8 unicode \
    unicode_fold1_key unicode_fold2_key unicode_fold3_key unicode_unfold_key; do
    files="$files $onig/$name.c"
done
$CC $CFLAGS -std=gnu17 $defines -I. -Iupstream -Iupstream/src -Iupstream/vendor -I$onig -c $files
$CC $CFLAGS ./*.o -o jq -lm
