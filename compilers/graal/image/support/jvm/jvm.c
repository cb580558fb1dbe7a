/* The functions of the JVM that the JDK's libraries and the image call. The linker names any that is missing. */
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NANOSECONDS 1000000000LL

static jlong nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

/* An image calls it so that this library is linked. */
void initialize(void) {}

jboolean JVM_IsStaticallyLinked(void) { return JNI_TRUE; }

jint JVM_ActiveProcessorCount(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) ? (jint)sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
}

jlong JVM_CurrentTimeMillis(JNIEnv *, jclass) { return nanoseconds(CLOCK_REALTIME) / 1000000; }

jlong JVM_NanoTime(JNIEnv *, jclass) { return nanoseconds(CLOCK_MONOTONIC); }

/* The nanoseconds since that second, or -1 if it is 2^32 seconds away. */
jlong JVM_GetNanoTimeAdjustment(JNIEnv *, jclass, jlong second) {
  jlong now = nanoseconds(CLOCK_REALTIME), seconds = now / NANOSECONDS - second;
  return seconds >= 1LL << 32 || seconds <= -(1LL << 32) ? -1 : seconds * NANOSECONDS + now % NANOSECONDS;
}

void JVM_BeforeHalt(void) {}

void JVM_Halt(jint status) { _exit(status); }

char *JVM_NativePath(char *path) { return path; }

int jio_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
  int length = vsnprintf(text, size, format, arguments);
  return length < 0 || (size_t)length >= size ? -1 : length;
}

int jio_vfprintf(FILE *file, const char *format, va_list arguments) { return vfprintf(file, format, arguments); }

int jio_snprintf(char *text, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = jio_vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return length;
}

int jio_fprintf(FILE *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vfprintf(file, format, arguments);
  va_end(arguments);
  return length;
}

void *JVM_FindLibraryEntry(void *library, const char *name) { return dlsym(library, name); }

void *JVM_RawMonitorCreate(void) {
  pthread_mutex_t *monitor = malloc(sizeof *monitor);
  if (monitor)
    pthread_mutex_init(monitor, NULL);
  return monitor;
}

void JVM_RawMonitorDestroy(void *monitor) {
  pthread_mutex_destroy(monitor);
  free(monitor);
}

jint JVM_RawMonitorEnter(void *monitor) { return pthread_mutex_lock(monitor); }

void JVM_RawMonitorExit(void *monitor) { pthread_mutex_unlock(monitor); }
