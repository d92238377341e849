#include "text/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

/* mkstemp would ignore the umask. */
static int create_beside(const char *path, txt_buffer *name) {
    for (unsigned attempt = 0;; attempt++) {
        txt_truncate(name, 0);
        txt_printf(name, "%s.%ld.%u.tmp", path, (long)getpid(), attempt);
        errno = ENOMEM;
        int file =
            name->failed ? -1 : open(name->data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

static bool swap_in(const char *path, const struct stat *former, const char *bytes, size_t size,
                    txt_fault *fault) {
    txt_buffer name = {0};
    int file = create_beside(path, &name);
    if (file >= 0 && former)
        fchmod(file, former->st_mode & 0777);
    bool done = (file >= 0 && write_all(file, bytes, size) && fsync(file) == 0 &&
                 rename(name.data, path) == 0) ||
                txt_fail_system(fault, "written");
    if (file >= 0) {
        close(file);
        if (!done)
            unlink(name.data);
    }
    txt_buffer_free(&name);
    return done;
}

bool txt_replace_file(const char *path, const char *bytes, size_t size, txt_fault *fault) {
    struct stat former;
    if (stat(path, &former) != 0)
        return swap_in(path, NULL, bytes, size, fault);
    if (!S_ISREG(former.st_mode))
        return txt_fail(fault, SCALEPLAN_ERROR_IO, 0,
                        "cannot be replaced, since it is not a regular file.");
    /* A link stays a link. */
    char target[PATH_MAX];
    return realpath(path, target) ? swap_in(target, &former, bytes, size, fault)
                                  : txt_fail_system(fault, "written");
}
