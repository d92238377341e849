#include "base/amount.h"
#include "base/names.h"
#include "base/phrase.h"
#include "base/sort.h"
#include "base/spelling.h"
#include "support/choices.h"

#include <criterion/criterion.h>

#include <stdio.h>
#include <string.h>

Test(arena, memory_is_zeroed_and_aligned_also_after_a_rewind) {
    sp_arena arena = {0};
    const char *kept = sp_arena_text(&arena, "kept");
    sp_mark mark = sp_arena_mark(&arena);
    for (size_t size = 1; size < 5000000; size *= 7) {
        for (int round = 0; round < 2; round++) {
            char *bytes = SP_NEW(&arena, char, size);
            cr_assert((uintptr_t)bytes % 16 == 0 && bytes[0] == 0 && bytes[size - 1] == 0);
            memset(bytes, 1, size);
            sp_arena_rewind(&arena, mark);
        }
    }
    cr_expect_str_eq(kept, "kept");
    cr_expect_not_null(SP_NEW(&arena, int, 0));
    cr_expect_null(SP_NEW(&arena, int, SIZE_MAX / 2));
    sp_arena_free(&arena);
}

static scaleplan_status ask_too_much(sp_arena *arena, void *context) {
    sp_arena_array(arena, SIZE_MAX / 2, 1);
    *(bool *)context = true;
    return SCALEPLAN_OK;
}

Test(arena, a_failure_abandons_the_body) {
    bool went_on = false;
    cr_expect_eq(sp_with_arena(NULL, ask_too_much, &went_on), SCALEPLAN_ERROR_MEMORY);
    cr_expect_not(went_on);
}

Test(names, keep_their_first_number_as_the_table_grows) {
    sp_arena arena = {0};
    sp_names names = {0};
    char key[32];
    cr_expect_eq(sp_names_find(&names, "a"), SP_NONE);
    for (size_t i = 0; i < 10000; i++) {
        snprintf(key, sizeof key, "a-long-name-%zu", i % 5000);
        cr_assert_eq(sp_names_put(&arena, &names, sp_arena_text(&arena, key), i), i % 5000);
    }
    cr_expect_eq(sp_names_find(&names, "a-long-name-4999"), 4999);
    cr_expect_eq(sp_names_find(&names, "a-long-name-"), SP_NONE);
    sp_arena_free(&arena);
}

Test(sort, is_by_falling_key_and_stable) {
    sp_arena arena = {0};
    choices from = {.seed = 1};
    double keys[100] = {0};
    for (size_t count = 0; count <= 100; count++) {
        for (size_t i = 0; i < count; i++)
            keys[i] = (double)choose(&from, 9);
        const size_t *order = sp_sorted_by_key(&arena, count, keys);
        for (size_t i = 1; i < count; i++) {
            double before = keys[order[i - 1]], after = keys[order[i]];
            cr_assert(before > after || (before == after && order[i - 1] < order[i]));
        }
    }
    sp_arena_free(&arena);
}

Test(phrase, grows) {
    sp_arena arena = {0};
    sp_phrase phrase = {.arena = &arena};
    for (int i = 0; i < 1000; i++)
        sp_phrase_add(&phrase, "%03d", i);
    cr_expect(phrase.length == 3000 && strlen(phrase.text) == 3000 && !phrase.failed);
    cr_expect_str_eq(phrase.text + 2994, "998999");
    sp_arena_free(&arena);
}

Test(spelling, counts_slips_of_typing) {
    cr_expect_eq(scaleplan_spelling_distance("gpu", "GPU"), 0);
    cr_expect_eq(scaleplan_spelling_distance("memroy", "memory"), 1);
    cr_expect_eq(scaleplan_spelling_distance("demand", "demands"), 1);
    cr_expect_eq(scaleplan_spelling_distance("labels", "taints"), SIZE_MAX);
    cr_expect_eq(scaleplan_spelling_distance("a", "accelerator"), SIZE_MAX);
    cr_expect_eq(scaleplan_spelling_distance(NULL, "a"), SIZE_MAX);
}

Test(spelling, knows_utf8) {
    cr_expect(sp_is_utf8("a\xc3\xa9\xe6\x97\xa5\xf0\x9f\x9a\x80"));
    const char *const bad[] = {"\x80", "\xc3", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                               "\xff"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_expect_not(sp_is_utf8(bad[i]), "%zu", i);
}
