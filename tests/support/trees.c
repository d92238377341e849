#include "support/trees.h"

#include <stdlib.h>
#include <string.h>

static uint64_t with_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x100000001b3U;
    return hash ^ (hash >> 31);
}

static uint64_t with_text(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = with_word(hash, (unsigned char)*text);
    return with_word(hash, 256);
}

static uint64_t with_number(uint64_t hash, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return with_word(hash, bits);
}

uint64_t fingerprint_field(const scaleplan_record *record, scaleplan_field field) {
    uint64_t hash = with_text(field, scaleplan_record_text(record, field));
    scaleplan_form form = scaleplan_field_form(scaleplan_record_kind(record), field);
    if (form == SCALEPLAN_FORM_NUMBER || form == SCALEPLAN_FORM_INTEGER ||
        form == SCALEPLAN_FORM_FLAG)
        hash = with_number(hash, scaleplan_record_number(record, field));
    for (size_t i = 0; i < scaleplan_record_count(record, field); i++) {
        hash = with_text(hash, scaleplan_record_key_at(record, field, i));
        hash = with_text(hash, scaleplan_record_text_at(record, field, i));
        hash = with_number(hash, scaleplan_record_amount_at(record, field, i));
        hash = with_word(hash, fingerprint(scaleplan_record_at(record, field, i)));
    }
    return hash;
}

uint64_t fingerprint(const scaleplan_record *record) {
    uint64_t hash = 1;
    scaleplan_kind kind = scaleplan_record_kind(record);
    scaleplan_field field;
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)) != SCALEPLAN_FIELD_NONE; i++)
        if (scaleplan_record_has(record, field))
            hash = with_word(hash, fingerprint_field(record, field));
    return hash;
}

typedef struct copier {
    choices *shuffle;
    size_t cut, passed;
} copier;

static bool cuts_here(copier *how) {
    return how->passed++ == how->cut;
}

static void copy_record(copier *how, scaleplan_record *to, const scaleplan_record *from);

static void copy_entry(copier *how, scaleplan_record *to, const scaleplan_record *from,
                       scaleplan_field field, size_t index) {
    const char *key = scaleplan_record_key_at(from, field, index);
    const char *text = scaleplan_record_text_at(from, field, index);
    const scaleplan_record *child = scaleplan_record_at(from, field, index);
    size_t device_count;
    const double *devices = scaleplan_record_device_amounts_at(from, field, index, &device_count);
    if (child)
        copy_record(how, scaleplan_record_add(to, field), child);
    else if (text && key)
        scaleplan_record_set_label(to, field, key, text);
    else if (text)
        scaleplan_record_set_text(to, field, text);
    else if (devices)
        scaleplan_record_set_device_amounts(to, field, key, devices, device_count);
    else
        scaleplan_record_set_amount(to, field, key, scaleplan_record_amount_at(from, field, index));
}

static void copy_entries(copier *how, scaleplan_record *to, const scaleplan_record *from,
                         scaleplan_field field) {
    size_t count = scaleplan_record_count(from, field);
    size_t *order = calloc(count + 1, sizeof *order);
    if (!order)
        abort();
    for (size_t i = 0; i < count; i++) {
        size_t other = how->shuffle ? choose(how->shuffle, i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++)
        if (!cuts_here(how))
            copy_entry(how, to, from, field, order[i]);
    free(order);
}

static void copy_field(copier *how, scaleplan_record *to, const scaleplan_record *from,
                       scaleplan_field field) {
    double number = scaleplan_record_number(from, field);
    switch (scaleplan_field_form(scaleplan_record_kind(from), field)) {
    case SCALEPLAN_FORM_TEXT:
    case SCALEPLAN_FORM_CHOICE:
        scaleplan_record_set_text(to, field, scaleplan_record_text(from, field));
        break;
    case SCALEPLAN_FORM_INTEGER:
        scaleplan_record_set_number(to, field, number > 1 && cuts_here(how) ? number - 1 : number);
        break;
    case SCALEPLAN_FORM_NUMBER:
        scaleplan_record_set_number(to, field, number);
        break;
    case SCALEPLAN_FORM_FLAG:
        scaleplan_record_set_flag(to, field, number != 0);
        break;
    case SCALEPLAN_FORM_RECORD:
        copy_entry(how, to, from, field, 0);
        break;
    default:
        scaleplan_record_set_empty(to, field);
        copy_entries(how, to, from, field);
    }
}

static void copy_record(copier *how, scaleplan_record *to, const scaleplan_record *from) {
    scaleplan_kind kind = scaleplan_record_kind(from);
    scaleplan_field field;
    /* Ids stay, since default ones would follow the order of their list. */
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)) != SCALEPLAN_FIELD_NONE; i++)
        if (field == SCALEPLAN_FIELD_ID || (scaleplan_record_has(from, field) && !cuts_here(how)))
            copy_field(how, to, from, field);
}

static scaleplan_problem *copy_problem(copier *how, const scaleplan_problem *problem) {
    scaleplan_problem *copy = scaleplan_problem_new(NULL);
    copy_record(how, scaleplan_problem_root(copy), scaleplan_problem_root(problem));
    return copy;
}

scaleplan_problem *shuffled_copy(const scaleplan_problem *problem, choices *from) {
    return copy_problem(&(copier){.shuffle = from, .cut = SIZE_MAX}, problem);
}

scaleplan_problem *cut_copy(const scaleplan_problem *problem, size_t cut) {
    copier how = {.cut = cut};
    scaleplan_problem *copy = copy_problem(&how, problem);
    if (how.passed > cut)
        return copy;
    scaleplan_problem_free(copy);
    return NULL;
}
