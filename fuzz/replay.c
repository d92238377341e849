/* Runs a target on each file of the folders given, for builds without libFuzzer. */
#define _POSIX_C_SOURCE 200809L

#include "fuzz.h"

#include <glob.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static uint8_t bytes[1 << 20];
    for (int i = 1; i < argc; i++) {
        char pattern[4096];
        glob_t files;
        snprintf(pattern, sizeof pattern, "%s/*", argv[i]);
        REQUIRE(glob(pattern, 0, NULL, &files) == 0);
        for (size_t j = 0; j < files.gl_pathc; j++) {
            puts(files.gl_pathv[j]);
            fflush(stdout);
            FILE *file = fopen(files.gl_pathv[j], "rb");
            REQUIRE(file != NULL);
            size_t size = fread(bytes, 1, sizeof bytes, file);
            fclose(file);
            LLVMFuzzerTestOneInput(bytes, size);
        }
        globfree(&files);
    }
    return 0;
}
