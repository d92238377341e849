#include "text/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_too_large(txt_fault *fault) {
    return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, 0,
                    "is larger than 4 GiB. Split it into several files.");
}

int txt_line_of(const char *text, const char *at, int line) {
    for (; line < INT_MAX && (text = memchr(text, '\n', (size_t)(at - text))); text++)
        line++;
    return line;
}

size_t txt_decode(const char *text, size_t size, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    if (*code < 0xc0 || *code > 0xf4 || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* Skips 64 bytes, then eight, at a time while none is NUL or outside ASCII. */
static size_t skip_ascii(const char *text, size_t at, size_t size) {
    for (uint64_t words[8]; size - at >= sizeof words; at += sizeof words) {
        uint64_t high = 0;
        memcpy(words, text + at, sizeof words);
        for (size_t i = 0; i < 8; i++)
            high |= words[i] | (words[i] - 0x0101010101010101);
        if (high & 0x8080808080808080)
            break;
    }
    for (uint64_t word; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        if ((word | (word - 0x0101010101010101)) & 0x8080808080808080)
            break;
    }
    return at;
}

static bool check_utf8(const char *text, size_t size, txt_fault *fault) {
    for (size_t at = 0; (at = skip_ascii(text, at, size)) < size;) {
        uint32_t code = 0;
        size_t length = txt_decode(text + at, size - at, &code);
        if (!length || !code)
            return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line_of(text, text + at, 1),
                            "is not UTF-8 text: it holds the byte 0x%02X. Save it as UTF-8%s.",
                            (unsigned char)text[at],
                            length ? ", or as UTF-16 with a byte order mark" : "");
        at += length;
    }
    return true;
}

static bool convert_utf16(txt_source *source, txt_fault *fault) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return txt_fail_system(fault, "read as UTF-16");
    txt_buffer utf8 = {0};
    char *from = (char *)source->text;
    size_t left = source->size, room = left / 2 * 3;
    bool converted = txt_reserve(&utf8, room) || txt_fail_memory(fault);
    char *to = utf8.data;
    if (converted && iconv(converter, &from, &left, &to, &room) == (size_t)-1)
        converted = txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line_of(utf8.data, to, 1),
                             "begins as UTF-16, but is damaged or cut short. Save it as UTF-8.");
    iconv_close(converter);
    txt_buffer_free(&source->owned);
    *source = (txt_source){utf8.data, converted ? (size_t)(to - utf8.data) : 0, utf8};
    return converted;
}

static bool begins_with(const txt_source *source, const char *mark) {
    return source->size >= strlen(mark) && memcmp(source->text, mark, strlen(mark)) == 0;
}

static bool decode(txt_source *source, txt_fault *fault) {
    if (source->size > TXT_MAX_BYTES)
        return fail_too_large(fault);
    if ((begins_with(source, "\xff\xfe") || begins_with(source, "\xfe\xff")) &&
        !convert_utf16(source, fault))
        return false;
    if (begins_with(source, "\xef\xbb\xbf")) {
        source->text += 3;
        source->size -= 3;
    }
    return check_utf8(source->text, source->size, fault);
}

bool txt_source_from_bytes(txt_source *source, const char *bytes, size_t size, txt_fault *fault) {
    *source = (txt_source){.text = bytes ? bytes : "", .size = bytes ? size : 0};
    return decode(source, fault);
}

static bool read_all(int file, txt_buffer *bytes, txt_fault *fault) {
    enum {
        CHUNK = 1 << 16
    };
    struct stat about;
    if (fstat(file, &about) == 0 && S_ISREG(about.st_mode)) {
        if ((uint64_t)about.st_size > TXT_MAX_BYTES)
            return fail_too_large(fault);
        txt_reserve(bytes, (size_t)about.st_size + CHUNK);
    }
    while (txt_reserve(bytes, CHUNK)) {
        ssize_t got = read(file, bytes->data + bytes->size, CHUNK);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return got == 0 || txt_fail_system(fault, "read");
        const char *chunk = bytes->data + bytes->size;
        bytes->size += (size_t)got;
        if (bytes->size > TXT_MAX_BYTES)
            return fail_too_large(fault);
        /* Four NULs in a row are in no text, even in UTF-16: no need to read on to refuse it. */
        if (got > 3 && memcmp(chunk, "\0\0\0\0", 4) == 0)
            return true;
    }
    return txt_fail_memory(fault);
}

const char *txt_file_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool txt_source_from_file(txt_source *source, const char *path, txt_fault *fault) {
    *source = (txt_source){.text = ""};
    bool standard = strcmp(path, "-") == 0;
    int file = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return txt_fail_system(fault, "read");
    bool whole = read_all(file, &source->owned, fault);
    if (!standard)
        close(file);
    if (!whole)
        return false;
    source->text = source->owned.data;
    source->size = source->owned.size;
    return decode(source, fault);
}

void txt_source_free(txt_source *source) {
    txt_buffer_free(&source->owned);
    *source = (txt_source){0};
}
