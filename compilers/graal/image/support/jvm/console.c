#include <jni.h>
#include <unistd.h>

jboolean Java_java_io_Console_istty(JNIEnv *, jclass) { return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO); }
