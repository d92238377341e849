#include "base/spelling.h"

#include "base/amount.h"

#include <string.h>

#define LONGEST_NAME 96
#define LONGEST_QUOTE 80

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool sp_same_letters(const char *a, const char *b) {
    for (; *a && lower(*a) == lower(*b); a++)
        b++;
    return !*a && !*b;
}

bool sp_is_utf8(const char *text) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        uint32_t code = *next++;
        if (code < 0x80)
            continue;
        int following = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
        if (!following || code >= 0xf8)
            return false;
        code &= 0x3fU >> following;
        for (int i = 0; i < following; i++, next++) {
            if ((*next & 0xc0) != 0x80)
                return false;
            code = code << 6 | (*next & 0x3f);
        }
        if (code < least[following] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            return false;
    }
    return true;
}

int sp_quoted_size(const char *text) {
    int size = 0;
    while (size < LONGEST_QUOTE && text[size])
        size++;
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

/* Insertions, deletions, replacements and swaps of neighbours; gives up past `most`. */
static size_t edits(const char *a, size_t a_length, const char *b, size_t b_length, size_t most) {
    size_t rows[3][LONGEST_NAME + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        size_t least = row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = SP_MIN(SP_MIN(above[j], row[j - 1]) + 1,
                            above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1])));
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
                lower(a[i - 2]) == lower(b[j - 1]))
                row[j] = SP_MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
            least = SP_MIN(least, row[j]);
        }
        if (least > most)
            return least;
    }
    return rows[a_length % 3][b_length];
}

size_t scaleplan_spelling_distance(const char *typed, const char *known) {
    if (!typed || !known)
        return SIZE_MAX;
    if (sp_same_letters(typed, known))
        return 0;
    size_t typed_length = strlen(typed);
    size_t known_length = strlen(known);
    size_t longer = SP_MAX(typed_length, known_length);
    size_t most = (longer + 1) / 3;
    if (longer > LONGEST_NAME || longer - SP_MIN(typed_length, known_length) > most)
        return SIZE_MAX;
    size_t distance = edits(typed, typed_length, known, known_length, most);
    return distance <= most ? distance : SIZE_MAX;
}
