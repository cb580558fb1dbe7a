exe=$PWD/$1
passed=0 failed=0
tcc() {
    if "$exe" -I. -Iupstream "$@" >log 2>&1; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
}
case $2 in
first)
    for target in X86_64 I386 ARM64 RISCV64; do
        tcc -DTCC_TARGET_$target -Wall -c upstream/tcc.c -o $target.o
    done
    tcc -g -c upstream/tcc.c -o debug.o
    tcc -shared -nostdlib debug.o -o debug.so
    tcc -E upstream/tcc.c
    for file in upstream/lib/*.c upstream/lib/*86_64*.S upstream/examples/*.c; do tcc -MD -c "$file" -o out.o; done
    ;;
second)
    for file in upstream/tests/tests2/*.c upstream/tests/*.[cS]; do tcc -c "$file" -o out.o; done
    for file in upstream/tests/pp/*.[cS]; do tcc -E -P "$file"; done
    for file in upstream/tests/tests2/60_*.c upstream/tests/tests2/96_*.c; do
        for name in $(sed -n 's/.*defined \(test_[a-z_0-9]*\).*/\1/p' "$file"); do
            "$exe" -D"$name" -c "$file" -o out.o >log 2>&1
        done
    done
    tcc -b -g -c upstream/tests/tcctest.c -o checked.o
    tcc -r checked.o -o joined.o
    ;;
esac
echo "$passed passed, $failed failed"
[ $passed -gt $((2 * failed)) ]
