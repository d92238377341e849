#include "explain/screen.h"

#include "explain/match.h"

void sp_screen(sp_arena *arena, const sp_cluster *cluster, sp_list demands, bool *possible) {
    sp_mark mark = sp_arena_mark(arena);
    sp_offerings offers = {.arena = arena, .cluster = cluster};
    sp_ask *asks = SP_NEW(arena, sp_ask, demands.count);
    for (size_t i = 0; i < demands.count; i++)
        asks[i] = sp_ask_of(&offers, &demands.at[i], 1);
    sp_offerings_index(&offers);
    sp_matcher matcher = {.offers = &offers};
    sp_subject alone = {.anchor = SP_NONE};
    sp_set found = {0};
    for (size_t i = 0; i < demands.count; i++)
        possible[i] =
            possible[i] && sp_match_judge(&matcher, &alone, &asks[i], &found) == SP_MATCH_FITS;
    sp_arena_rewind(arena, mark);
}
