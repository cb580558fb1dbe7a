#include <mbedtls/x509_crl.h>
#include <mbedtls/x509_crt.h>
#include <mbedtls/x509_csr.h>
#include <stdio.h>
#include <stdlib.h>

static char text[16384];

static int fill(void *unused, unsigned char *bytes, size_t size) {
  while (size--)
    bytes[size] = rand();
  return 0;
}

static int inspect(const char *path, mbedtls_x509_crt *roots) {
  mbedtls_x509_crt certificate = {0};
  mbedtls_x509_crl list = {0};
  mbedtls_x509_csr request = {0};
  mbedtls_pk_context key = {0};
  unsigned char hash[32] = {1}, signature[MBEDTLS_PK_SIGNATURE_MAX_SIZE];
  uint32_t flags;
  size_t size;
  if (!mbedtls_x509_crt_parse_file(&certificate, path)) {
    mbedtls_x509_crt_verify(&certificate, roots, NULL, "localhost", &flags, NULL, NULL);
    return mbedtls_x509_crt_info(text, sizeof text, "", &certificate) > 0;
  }
  if (!mbedtls_x509_crl_parse_file(&list, path))
    return mbedtls_x509_crl_info(text, sizeof text, "", &list) > 0;
  if (!mbedtls_x509_csr_parse_file(&request, path))
    return mbedtls_x509_csr_info(text, sizeof text, "", &request) > 0;
  return !mbedtls_pk_parse_keyfile(&key, path, "PolarSSLTest") &&
         !mbedtls_pk_write_key_pem(&key, (unsigned char *)text, sizeof text) &&
         !mbedtls_pk_sign(&key, MBEDTLS_MD_SHA256, hash, sizeof hash, signature, &size, fill, NULL) &&
         !mbedtls_pk_verify(&key, MBEDTLS_MD_SHA256, hash, sizeof hash, signature, size);
}

int inspect_main(int argc, char **argv) {
  mbedtls_x509_crt roots = {0};
  int read = 0;
  mbedtls_x509_crt_parse_file(&roots, argv[1]);
  for (int i = 2; i < argc; i++)
    read += inspect(argv[i], &roots);
  printf("%d of %d read\n", read, argc - 2);
  return 2 * read < argc;
}
