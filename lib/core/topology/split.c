/* Makes a copy of the work whose shapes are the parts, each kept to its sites. */
#include "topology/split.h"

typedef struct splitter {
    sp_arena *arena;
    const sp_work *whole;
    sp_split split;
    sp_parts parts;
    size_t *first_part; /* by shape of the whole, and one past the last */
    size_t *next_part;
    int64_t *covered;   /* by shape of the whole */
    sp_indices *shares; /* by part: its members */
    SP_VECTOR(sp_member) members;
} splitter;

typedef struct origin_of_parts {
    const sp_work *whole;
    const sp_part *parts;
} origin_of_parts;

static bool part_declines(const void *context, size_t type, size_t part) {
    const origin_of_parts *origin = context;
    return origin->whole->declines(origin->whole->declines_context, type,
                                   origin->parts[part].shape);
}

static void add_member(splitter *work, size_t origin, size_t part, int64_t count) {
    sp_member member = work->whole->members[origin];
    member.count = count;
    member.pin = &work->parts.at[part].pin;
    if (member.shape != SP_NONE) {
        member.shape = part;
        work->split.work.shapes[part].count += count;
        SP_PUSH(work->arena, work->shares[part], work->members.count);
    }
    SP_PUSH(work->arena, work->members, member);
    SP_PUSH(work->arena, work->split.origins, origin);
}

static void split_member(splitter *work, size_t origin, int64_t count) {
    const sp_member *member = &work->whole->members[origin];
    if (member->shape == SP_NONE) {
        /* A gang with no copies has no composite, and any pin will do. */
        size_t composite = work->whole->gangs[member->gang].composite;
        add_member(work, origin, composite == SP_NONE ? 0 : work->first_part[composite], count);
        return;
    }
    size_t before = work->members.count;
    for (size_t *part = &work->next_part[member->shape];
         count && *part < work->first_part[member->shape + 1]; *part += count != 0) {
        int64_t taken =
            SP_MIN(count, work->parts.at[*part].count - work->split.work.shapes[*part].count);
        if (taken)
            add_member(work, origin, *part, taken);
        count -= taken;
    }
    if (work->members.count == before)
        add_member(work, origin, work->first_part[member->shape], 0);
}

static bool is_covered(const splitter *work, const sp_gang *gang) {
    for (size_t m = gang->first_member; m < gang->first_member + gang->member_count; m++) {
        const sp_member *member = &work->whole->members[m];
        if (member->profile && member->shape != SP_NONE &&
            work->covered[member->shape] < work->whole->shapes[member->shape].count)
            return false;
    }
    return true;
}

static void split_gang(splitter *work, size_t index, const int64_t *counts) {
    const sp_gang *whole = &work->whole->gangs[index];
    sp_gang *gang = &work->split.work.gangs[index];
    bool covered = is_covered(work, whole);
    gang->first_member = work->members.count;
    gang->copies = 0;
    for (size_t m = whole->first_member; m < whole->first_member + whole->member_count; m++) {
        int64_t count = !covered ? 0 : counts ? counts[m] : work->whole->members[m].count;
        gang->copies += count;
        split_member(work, m, count);
    }
    gang->member_count = work->members.count - gang->first_member;
    for (size_t m = gang->first_member; m < work->members.count; m++)
        gang->fingerprint += sp_fingerprint(work->members.at[m].pin->fingerprint,
                                            (uint64_t)work->members.at[m].count);
    if (whole->composite == SP_NONE)
        return;
    gang->composite = work->first_part[whole->composite];
    work->split.work.shapes[gang->composite].count = gang->copies != 0;
    for (size_t m = gang->first_member; m < work->members.count; m++)
        SP_PUSH(work->arena, work->shares[gang->composite], m);
}

static void make_shapes(splitter *work) {
    const sp_work *whole = work->whole;
    sp_work *split = &work->split.work;
    split->shapes = SP_NEW(work->arena, sp_shape, split->shape_count = work->parts.count);
    work->first_part[whole->shape_count] = work->parts.count;
    for (size_t p = work->parts.count; p--;) {
        size_t shape = work->parts.at[p].shape;
        work->first_part[shape] = work->next_part[shape] = p;
        work->covered[shape] += work->parts.at[p].count;
        split->shapes[p] = whole->shapes[shape];
        split->shapes[p].count = 0;
    }
}

sp_split sp_split_work(sp_arena *arena, const sp_work *whole, sp_parts parts, const int64_t *counts,
                       const int64_t *levels) {
    splitter work = {.arena = arena,
                     .whole = whole,
                     .split = {.work = *whole, .parts = parts.at},
                     .parts = parts};
    sp_work *split = &work.split.work;
    work.first_part = SP_NEW(arena, size_t, whole->shape_count + 1);
    work.next_part = SP_NEW(arena, size_t, whole->shape_count);
    work.covered = SP_NEW(arena, int64_t, whole->shape_count);
    work.shares = SP_NEW(arena, sp_indices, parts.count);
    split->levels = levels;
    split->declines = whole->declines ? part_declines : NULL;
    split->declines_context =
        SP_COPY(arena, origin_of_parts, (&(origin_of_parts){whole, parts.at}), 1);
    split->gangs = SP_COPY(arena, sp_gang, whole->gangs, whole->gang_count);
    make_shapes(&work);
    for (size_t s = 0; s < whole->shape_count; s++) {
        const sp_shape *shape = &whole->shapes[s];
        for (const size_t *m = shape->members;
             !shape->of_gangs && m < shape->members + shape->member_count; m++)
            split_member(&work, *m, counts ? counts[*m] : whole->members[*m].count);
    }
    for (size_t g = 0; g < whole->gang_count; g++)
        split_gang(&work, g, counts);
    for (size_t p = 0; p < parts.count; p++) {
        /* A part with no copies still names a member, as every shape does. */
        sp_indices members =
            work.shares[work.shares[p].count ? p : work.first_part[parts.at[p].shape]];
        split->shapes[p].members = members.count ? members.at : SP_NEW(arena, size_t, 1);
        split->shapes[p].member_count = work.shares[p].count;
    }
    split->members = work.members.at;
    split->member_count = work.members.count;
    return work.split;
}
