/* Runs the scripts named on the command line in one context. */
#include <stdio.h>

#include "duktape.h"

static char text[1 << 20];

static duk_ret_t print(duk_context *context) {
    puts(duk_safe_to_string(context, -1));
    return 0;
}

int main(int argc, char **argv) {
    duk_context *context = duk_create_heap_default();
    duk_push_c_function(context, print, 1);
    duk_put_global_string(context, "print");
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file) return 2;
        size_t size = fread(text, 1, sizeof text, file);
        fclose(file);
        if (duk_peval_lstring(context, text, size)) {
            print(context);
            return 1;
        }
        duk_pop(context);
    }
    duk_destroy_heap(context);
    return 0;
}
