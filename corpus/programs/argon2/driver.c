/* Hashes passwords with the three variants of Argon2. The size is the memory cost in KiB. */
#include "argon2.h"
#include "text.h"

int main(int argc, char **argv) {
  static const argon2_type variants[] = {Argon2_id, Argon2_i, Argon2_d};
  Workload work = read_workload(argc, argv);
  Text password = empty_text();
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    uint8_t hash[32];
    uint64_t salt = draw(&work.random);
    password.size = 0;
    put_words(&password, &work.random, 6);
    REQUIRE(argon2_hash(3, (uint32_t)work.size, 1, password.data, password.size, &salt, sizeof salt, hash,
                        sizeof hash, NULL, 0, variants[round % COUNT(variants)], ARGON2_VERSION_13) == ARGON2_OK);
    sum = fold_bytes(sum, hash, sizeof hash);
  }
  report("hashes", sum);
  free(password.data);
  return 0;
}
