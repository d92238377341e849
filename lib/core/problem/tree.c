/* Making and freeing the four kinds of tree. */
#include "problem/error.h"
#include "problem/record.h"

const char *scaleplan_version(void) {
    return SCALEPLAN_VERSION;
}

static void tree_free(sp_tree *tree) {
    if (!tree)
        return;
    scaleplan_error_free(tree->error);
    sp_arena_free(&tree->arena);
    sp_release(tree->arena.allocator, tree);
}

static void *tree_new(const scaleplan_allocator *allocator, scaleplan_kind kind) {
    sp_tree *tree = sp_allocate(allocator, sizeof *tree);
    if (!tree)
        return NULL;
    *tree = (sp_tree){.arena.allocator = allocator};
    tree->root = SP_NEW(&tree->arena, scaleplan_record, 1);
    if (!tree->root) {
        tree_free(tree);
        return NULL;
    }
    *tree->root = (scaleplan_record){.tree = tree, .kind = kind};
    return tree;
}

/* Each public tree is a struct of one sp_tree, so the pointers convert. */
#define TREE_FUNCTIONS(name, kind)                                                                 \
    scaleplan_##name *scaleplan_##name##_new(const scaleplan_allocator *allocator) {               \
        return tree_new(allocator, kind);                                                          \
    }                                                                                              \
    void scaleplan_##name##_free(scaleplan_##name *(name)) {                                       \
        tree_free((sp_tree *)(name));                                                              \
    }                                                                                              \
    scaleplan_record *scaleplan_##name##_root(const scaleplan_##name *(name)) {                    \
        return (name) ? ((const sp_tree *)(name))->root : NULL;                                    \
    }

TREE_FUNCTIONS(problem, SCALEPLAN_KIND_PROBLEM)
TREE_FUNCTIONS(plan, SCALEPLAN_KIND_PLAN)
TREE_FUNCTIONS(report, SCALEPLAN_KIND_REPORT)
TREE_FUNCTIONS(tracker, SCALEPLAN_KIND_TRACKER)

scaleplan_problem *scaleplan_problem_clone(const scaleplan_problem *problem) {
    scaleplan_problem *clone =
        problem ? scaleplan_problem_new(problem->tree.arena.allocator) : NULL;
    if (!clone)
        return NULL;
    if (scaleplan_record_merge(clone->tree.root, problem->tree.root) != SCALEPLAN_OK) {
        scaleplan_problem_free(clone);
        return NULL;
    }
    clone->tree.error = sp_error_copy(problem->tree.error);
    return clone;
}

scaleplan_status scaleplan_record_status(const scaleplan_record *record, scaleplan_error **error) {
    if (!error)
        return record ? scaleplan_error_status(record->tree->error) : SCALEPLAN_ERROR_MEMORY;
    return sp_error_give(record ? sp_error_copy(record->tree->error) : sp_error_memory(), error);
}

static void move_to(sp_tree *tree, scaleplan_record *record) {
    record->tree = tree;
    for (const sp_value *value = record->values; value; value = value->next)
        if (value->form == SCALEPLAN_FORM_RECORD || value->form == SCALEPLAN_FORM_RECORDS)
            for (size_t i = 0; i < value->list.count; i++)
                move_to(tree, value->list.at[i].record);
}

void sp_tree_swap(sp_tree *tree, sp_tree *other) {
    sp_tree old = *tree;
    *tree = *other;
    *other = old;
    move_to(tree, tree->root);
}
