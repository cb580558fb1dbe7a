/* Runs a command, and writes its peak memory in kibibytes into the file that is named first. Linux starts a child's
   peak at its parent's memory, so Python cannot measure a small program itself. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  enum { CANNOT_START = 127 };
  pid_t child = argc < 3 ? -1 : fork();
  if (child == 0) {
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    _exit(CANNOT_START);
  }
  int status;
  struct rusage usage;
  FILE *out;
  if (child < 0 || wait4(child, &status, 0, &usage) < 0 || !(out = fopen(argv[1], "w"))) {
    perror("forkwise: cannot measure the peak memory");
    return CANNOT_START;
  }
  fprintf(out, "%ld\n", usage.ru_maxrss);
  fclose(out);
  if (WIFSIGNALED(status))
    raise(WTERMSIG(status));
  return WIFEXITED(status) ? WEXITSTATUS(status) : CANNOT_START;
}
