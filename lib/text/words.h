/* Tests on eight bytes of text at once. A mask has 1 in each byte that passes, and 0 elsewhere. */
#ifndef SCALEPLAN_TEXT_WORDS_H
#define SCALEPLAN_TEXT_WORDS_H

#include <stdint.h>
#include <string.h>

#define TXT_ONES UINT64_C(0x0101010101010101)

/* The first byte is the lowest. */
static inline uint64_t txt_word(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}

static inline uint64_t txt_mask(uint64_t word, unsigned char byte) {
    uint64_t other = word ^ TXT_ONES * byte, low = TXT_ONES * 0x7f;
    return ~(((other & low) + low) | other) >> 7 & TXT_ONES;
}

static inline int txt_mask_count(uint64_t mask) {
    return (int)(mask * TXT_ONES >> 56);
}

#endif
