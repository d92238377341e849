#include "text/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct walk {
    txt_buffer path;
    txt_names seen, *paths; /* the former by device and inode */
    txt_fault *fault;
} walk;

bool txt_is_folder(const char *path) {
    struct stat about;
    return strcmp(path, "-") != 0 && stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static bool has_known_suffix(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot &&
           (!strcasecmp(dot, ".yaml") || !strcasecmp(dot, ".yml") || !strcasecmp(dot, ".json"));
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool fail_to_read(walk *at) {
    if (errno == ENOMEM)
        return txt_fail_memory(at->fault);
    char verb[200];
    snprintf(verb, sizeof verb, "read whole, because of %.160s", at->path.data);
    txt_drop_cut_characters(verb);
    return txt_fail_system(at->fault, verb);
}

static bool read_names(walk *at, txt_names *names) {
    DIR *folder = opendir(at->path.data);
    if (!folder)
        return fail_to_read(at);
    bool kept = true;
    for (const struct dirent *entry; kept && (errno = 0, entry = readdir(folder));)
        kept = entry->d_name[0] == '.' || txt_names_add(names, entry->d_name) != TXT_NONE;
    bool whole = kept ? !errno || fail_to_read(at) : txt_fail_memory(at->fault);
    closedir(folder);
    return whole;
}

static bool visit(walk *at);

static bool visit_entries(walk *at) {
    txt_names names = {0};
    bool listed = read_names(at, &names);
    if (names.count)
        qsort((void *)names.at, names.count, sizeof *names.at, by_name);
    size_t size = at->path.size;
    const char *slash = at->path.data[size - 1] == '/' ? "" : "/";
    for (size_t i = 0; listed && i < names.count; i++) {
        txt_truncate(&at->path, size);
        txt_printf(&at->path, "%s%s", slash, names.at[i]);
        listed = visit(at);
    }
    txt_names_free(&names);
    return listed;
}

static bool visit(walk *at) {
    if (at->path.failed)
        return txt_fail_memory(at->fault);
    struct stat about;
    bool wanted = has_known_suffix(at->path.data);
    /* A link to nothing matters only if it is named as an input would be. */
    if (stat(at->path.data, &about) != 0)
        return (!wanted && (errno == ENOENT || errno == ELOOP)) || fail_to_read(at);
    if (!S_ISDIR(about.st_mode) && !(wanted && S_ISREG(about.st_mode)))
        return true;
    char identity[48];
    snprintf(identity, sizeof identity, "%ju %ju", (uintmax_t)about.st_dev,
             (uintmax_t)about.st_ino);
    size_t fresh = at->seen.count, number = txt_names_add(&at->seen, identity);
    if (number != fresh)
        return number != TXT_NONE || txt_fail_memory(at->fault);
    if (S_ISDIR(about.st_mode))
        return visit_entries(at);
    return txt_names_add(at->paths, at->path.data) != TXT_NONE || txt_fail_memory(at->fault);
}

bool txt_list_folder(const char *path, txt_names *paths, txt_fault *fault) {
    walk at = {.paths = paths, .fault = fault};
    txt_put(&at.path, path);
    bool listed = visit(&at);
    txt_buffer_free(&at.path);
    txt_names_free(&at.seen);
    return listed;
}
