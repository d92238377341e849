/* What a plan should say of its price lists. */
#include "sheet/lists.h"

typedef struct warner {
    const sheet_lists *lists;
    scaleplan_loader *loader;
    scaleplan_record *plan; /* NULL for a warning of every command */
    txt_buffer message;
} warner;

/* With the message so far, which it empties. */
static void warn(warner *in, uint64_t tag, const char *hint) {
    if (in->plan)
        io_add_finding(in->loader, in->plan, tag, SCALEPLAN_SEVERITY_WARNING, "assumed",
                       txt_string(&in->message), hint);
    else
        in->message.failed |= !io_warn(in->loader, tag, "assumed", txt_string(&in->message), hint);
    txt_truncate(&in->message, 0);
}

static void warn_of_lack(warner *in, sheet_lack lack) {
    static const struct {
        const char *what, *hint;
    } words[] = {
        [SHEET_LACKS_NAME] = {"name", "Name each type that can be launched."},
        [SHEET_LACKS_PRICE] = {"price", "Give a price to each type that can be launched."},
        [SHEET_LACKS_SIZE] = {"size", "Give the resources of each type that can be launched."},
    };
    const sheet_left_out *left = &in->lists->left_out[lack];
    if (!left->count)
        return;
    txt_printf(&in->message, "%zu %s no %s, and %s left out", left->count,
               left->count == 1 ? "row has" : "rows have", words[lack].what,
               left->count == 1 ? "is" : "are");
    for (size_t i = 0; i < left->names.count; i++)
        txt_printf(&in->message, "%s%.80s",
                   i                                 ? ", "
                   : left->count > left->names.count ? ", such as "
                                                     : ": ",
                   left->names.at[i]);
    txt_put(&in->message, ".");
    warn(in, left->tag, words[lack].hint);
}

/* Whether a demand or a floor of the record, or a bundle of one of its gangs, does. */
static bool asks_for(const scaleplan_record *record, const char *resource) {
    const scaleplan_field lists[] = {SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_FLOORS,
                                     SCALEPLAN_FIELD_GANGS, SCALEPLAN_FIELD_BUNDLES};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        for (size_t i = 0; i < scaleplan_record_count(record, lists[list]); i++)
            if (asks_for(scaleplan_record_at(record, lists[list], i), resource))
                return true;
    return scaleplan_record_find(record, SCALEPLAN_FIELD_RESOURCES, resource) != SIZE_MAX;
}

/* Work that asks for one settles that it is a resource. */
static void warn_of_guesses(warner *in, const scaleplan_record *problem) {
    const txt_names *guessed = &in->lists->guessed;
    for (size_t i = 0; i < guessed->count; i++)
        if (!asks_for(problem, guessed->at[i]))
            txt_printf(&in->message, "%s'%.80s'",
                       in->message.size ? ", " : "Each column of numbers is taken for a resource: ",
                       guessed->at[i]);
    if (!in->message.size)
        return;
    txt_put(&in->message, ".");
    warn(in, in->lists->guessed_tag,
         "Say what one is, as in --column 'memory_gib=HEADING', or leave it out with "
         "--column 'ignore=HEADING'.");
}

static void warn_of_choices(warner *in) {
    const char *choices = io_option(in->loader, "column");
    for (sheet_choice choice; sheet_next_choice(&choices, &choice);)
        if (txt_names_find(&in->lists->chosen, choice.heading) == TXT_NONE) {
            txt_printf(&in->message,
                       "--column is passed over: the price list has no column '%s'.%s",
                       choice.heading, txt_string(&in->lists->headings));
            warn(in, 0, "Give a heading as the file has it.");
        }
}

/* A cluster is in one region, and a catalog has them all. */
static void warn_of_regions(warner *in) {
    const scaleplan_record *root = scaleplan_problem_root(in->lists->types), *type;
    const char *first = NULL;
    for (size_t i = 0; (type = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i)); i++) {
        const char *region = sheet_label(type, SHEET_REGION);
        first = first ? first : region;
        if (region && strcmp(region, first) != 0) {
            txt_printf(&in->message,
                       "The list has several regions, such as %.80s and %.80s, and the plan may "
                       "launch in any of them.",
                       first, region);
            warn(in, io_tag_at(scaleplan_record_tag(type), 0),
                 "Keep one with --where region=NAME.");
            return;
        }
    }
}

static bool finish(warner *in) {
    bool ok = !in->message.failed;
    txt_buffer_free(&in->message);
    return ok;
}

bool sheet_warn_of_rows(const sheet_lists *lists, scaleplan_loader *loader) {
    warner in = {.lists = lists, .loader = loader};
    for (sheet_lack lack = SHEET_LACKS_NAME; lack < SHEET_LACK_COUNT; lack++)
        warn_of_lack(&in, lack);
    warn_of_regions(&in);
    return finish(&in);
}

bool sheet_warn_of_columns(void *state, scaleplan_loader *loader, const scaleplan_problem *problem,
                           scaleplan_plan *plan) {
    warner in = {.lists = state, .loader = loader, .plan = scaleplan_plan_root(plan)};
    warn_of_guesses(&in, scaleplan_problem_root(problem));
    warn_of_choices(&in);
    return finish(&in);
}
