/* This copy of the amalgamation ends with a reference to its packager's extensions, which the workload never loads. */
#include "sqlite3.h"

int sqlite3_sqlean_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  (void)db, (void)error, (void)api;
  return SQLITE_OK;
}
