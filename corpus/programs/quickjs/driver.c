/* Runs the scripts named on the command line in one context. */
#include <stdio.h>
#include <stdlib.h>

#include "quickjs.h"

static char text[1 << 23];

static size_t load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) exit(2);
    size_t size = fread(text, 1, sizeof text - 1, file);
    text[size] = 0;
    fclose(file);
    return size;
}

static JSValue print(JSContext *context, JSValueConst self, int count, JSValueConst *values) {
    const char *line = JS_ToCString(context, values[0]);
    puts(line ? line : "?");
    JS_FreeCString(context, line);
    return JS_UNDEFINED;
}

static JSValue read_file(JSContext *context, JSValueConst self, int count, JSValueConst *values) {
    const char *path = JS_ToCString(context, values[0]);
    size_t size = load(path);
    JS_FreeCString(context, path);
    return JS_NewStringLen(context, text, size);
}

int main(int argc, char **argv) {
    JSRuntime *runtime = JS_NewRuntime();
    JS_SetMaxStackSize(runtime, 6 << 20);
    JSContext *context = JS_NewContext(runtime), *job;
    JSValue global = JS_GetGlobalObject(context);
    JS_SetPropertyStr(context, global, "print", JS_NewCFunction(context, print, "print", 1));
    JS_SetPropertyStr(context, global, "read", JS_NewCFunction(context, read_file, "read", 1));
    JS_FreeValue(context, global);
    for (int i = 1; i < argc; i++) {
        JSValue result = JS_Eval(context, text, load(argv[i]), argv[i], JS_EVAL_TYPE_GLOBAL);
        if (JS_IsException(result)) {
            JSValue error = JS_GetException(context);
            print(context, JS_UNDEFINED, 1, &error);
            return 1;
        }
        JS_FreeValue(context, result);
        while (JS_ExecutePendingJob(runtime, &job) > 0) {}
    }
    JS_FreeContext(context);
    JS_FreeRuntime(runtime);
    return 0;
}
