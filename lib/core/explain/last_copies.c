/* The words for a few copies that limits make far dearer than the rest. */
#include "explain/explain.h"
#include "explain/shortage.h"
#include "explain/wording.h"

/* "3 of a, 1 of b and 2 of other demands" */
static void say_left_out(sp_phrase *phrase, const sp_work *demands, const sp_last_copies *last) {
    size_t shown = SP_MIN(last->left_out.count, SP_SHOWN);
    size_t parts = shown + (shown < last->left_out.count);
    int64_t rest = last->count;
    for (size_t i = 0; i < shown; i++) {
        sp_copies copies = last->left_out.at[i];
        sp_phrase_add(phrase, "%s%s of %s", sp_joint(i, parts, " and "),
                      sp_count_text(copies.count).text, demands->members[copies.member].id);
        rest -= copies.count;
    }
    if (rest)
        sp_phrase_add(phrase, " and %s of other demands", sp_count_text(rest).text);
}

static void say_raises(sp_phrase *phrase, const sp_last_copies *last) {
    size_t shown = SP_MIN(last->raises.count, SP_SHOWN);
    size_t rest = last->raises.count - shown;
    for (size_t i = 0; i < shown; i++) {
        sp_limit limit = last->raises.at[i].limit;
        sp_wide more = last->raises.at[i].more;
        sp_phrase_add(phrase, "%s", sp_joint(i, shown + (rest != 0), " and "));
        if (limit.kind == SP_LIMIT_AVAILABLE)
            sp_phrase_add(phrase, "what is available of %s by %s", limit.name,
                          sp_count_text(more).text);
        else
            sp_say_raise(
                phrase,
                &(sp_limit_use){.kind = limit.kind, .name = limit.name, .quota = limit.quota},
                limit.most + more);
    }
    if (rest)
        sp_phrase_add(phrase, " and %zu more limit%s", rest, sp_plural((sp_wide)rest));
}

void sp_explain_last_copies(sp_result *result) {
    sp_last_copies *last = &result->last_copies;
    if (!last->count)
        return;
    sp_phrase message = {.arena = result->rules->classes->arena};
    sp_phrase hint = message;
    sp_say(
        &message,
        "Under the limits, the last %s of %s copies on new nodes add%s %s an hour, or %s%%, to the "
        "%s that the others would cost.",
        sp_count_text(last->count).text, sp_count_text(last->count + last->others).text,
        last->count == 1 ? "s" : "", sp_price_text(last->extra).text,
        sp_count_text((100 * last->extra + last->cost_of_others / 2) / last->cost_of_others).text,
        sp_price_text(last->cost_of_others).text);
    sp_say(&hint, "Raise ");
    say_raises(&hint, last);
    sp_phrase_add(&hint, ", and they would all cost about %s an hour. Or do without ",
                  sp_price_text(last->cost_if_raised).text);
    say_left_out(&hint, &result->rules->demands, last);
    sp_phrase_add(&hint, ": ask for less, or set max_price %s below this plan's total.",
                  sp_price_text(last->extra).text);
    last->message = message.text;
    last->hint = hint.text;
}
