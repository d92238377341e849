#include "text/escape.h"

#include <string.h>

#include "text/source.h"

#define NOT_UTF8 UINT32_MAX

/* What a terminal would obey rather than show. */
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static bool is_ordinary(char byte) {
    return byte > '\'' && byte < 0x7f && byte != '<' && byte != '>' && byte != '\\';
}

/* Copies `text`, but for the characters that `replace` writes in another way. */
static void put_escaped(txt_buffer *buffer, const char *text,
                        bool (*replace)(txt_buffer *buffer, uint32_t code, unsigned char first)) {
    for (const char *at = text ? text : ""; *at;) {
        size_t size = 0;
        while (is_ordinary(at[size]))
            size++;
        txt_append(buffer, at, size);
        at += size;
        if (!*at)
            break;
        uint32_t code = 0;
        size = txt_decode(at, strnlen(at, 4), &code);
        if (!replace(buffer, size ? code : NOT_UTF8, (unsigned char)*at))
            txt_append(buffer, at, size);
        at += size ? size : 1;
    }
}

static bool replace_for_json(txt_buffer *buffer, uint32_t code, unsigned char first) {
    if (code == '"' || code == '\\')
        txt_printf(buffer, "\\%c", first);
    else if (code == '\n')
        txt_put(buffer, "\\n");
    else if (code == NOT_UTF8)
        txt_put(buffer, "\\ufffd");
    else if (is_control(code) || code == '<')
        txt_printf(buffer, "\\u%04x", (unsigned)code);
    else
        return false;
    return true;
}

static bool replace_for_terminal(txt_buffer *buffer, uint32_t code, unsigned char first) {
    if (code != NOT_UTF8 && !is_control(code))
        return false;
    if (code == NOT_UTF8 || code < 0x80)
        txt_printf(buffer, "\\x%02x", first);
    else
        txt_printf(buffer, "\\u%04x", (unsigned)code);
    return true;
}

static bool replace_for_html(txt_buffer *buffer, uint32_t code, unsigned char first) {
    const char *entity = code == '<'    ? "&lt;"
                         : code == '>'  ? "&gt;"
                         : code == '&'  ? "&amp;"
                         : code == '"'  ? "&quot;"
                         : code == '\'' ? "&#39;"
                                        : NULL;
    txt_put(buffer, entity);
    return entity || replace_for_terminal(buffer, code, first);
}

void txt_put_json(txt_buffer *buffer, const char *text) {
    txt_put(buffer, "\"");
    put_escaped(buffer, text, replace_for_json);
    txt_put(buffer, "\"");
}

void txt_put_terminal(txt_buffer *buffer, const char *text) {
    put_escaped(buffer, text, replace_for_terminal);
}

void txt_put_html(txt_buffer *buffer, const char *text) {
    put_escaped(buffer, text, replace_for_html);
}

/* wcwidth would follow the host's locale, and the same plan must give the same text. */
static size_t columns(uint32_t code) {
    static const uint32_t wide[][2] = {{0x1100, 0x115f}, {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},
                                       {0xf900, 0xfaff}, {0xff00, 0xff60}, {0x1f300, 0x3fffd}};
    if (code < 0x370)
        return code < 0x300;
    for (size_t i = 0; i < sizeof wide / sizeof *wide; i++)
        if (code >= wide[i][0] && code <= wide[i][1])
            return 2;
    return 1;
}

size_t txt_width(const char *text, size_t size) {
    size_t width = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        size_t length = txt_decode(text + at, size - at, &code);
        width += length ? columns(code) : 1;
        at += length ? length : 1;
    }
    return width;
}
