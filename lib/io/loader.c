/* Takes in the inputs and the options, and hands each input to its reader. */
#include "io/loader.h"

#include <stdlib.h>
#include <string.h>

#include "io/documents.h"
#include "io/spec.h"
#include "text/escape.h"
#include "text/folder.h"

scaleplan_loader *io_loader_new(const io_reader *const *readers) {
    size_t count = 0;
    while (readers[count])
        count++;
    scaleplan_loader *loader = calloc(1, sizeof *loader + count * sizeof *loader->states);
    if (loader)
        loader->readers = readers;
    return loader;
}

static void strings_free(io_strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        free(strings->at[i]);
    free(strings->at);
}

void scaleplan_loader_free(scaleplan_loader *loader) {
    if (!loader)
        return;
    for (size_t i = 0; loader->readers[i]; i++) {
        if (loader->states[i] && loader->readers[i]->release)
            loader->readers[i]->release(loader->states[i]);
        free(loader->states[i]);
    }
    strings_free(&loader->inputs);
    strings_free(&loader->options);
    strings_free(&loader->assignments);
    io_joined_free(&loader->given);
    scaleplan_problem_free(loader->specs);
    scaleplan_report_free(loader->warnings);
    scaleplan_error_free(loader->error);
    free(loader);
}

/* Takes `text`, which is NULL if it could not be made. */
static bool remember(io_strings *strings, char *text) {
    char **at = text ? txt_grow(strings->at, &strings->capacity, strings->count, sizeof *at) : NULL;
    if (!at) {
        free(text);
        return false;
    }
    strings->at = at;
    at[strings->count++] = text;
    return true;
}

bool io_is_open(scaleplan_loader *loader) {
    return loader && !loader->error &&
           (!loader->finished || io_fail(loader, 0, "the loader has finished. Make a new one."));
}

scaleplan_status io_conclude(scaleplan_loader *loader, bool done, scaleplan_error **error) {
    if (loader && !done)
        io_fail_memory(loader);
    return io_status(loader, error);
}

/* Names go into findings, which must be UTF-8 as a path need not be. */
static bool name_input(scaleplan_loader *loader, const char *name, io_input *input) {
    txt_buffer text = {0};
    txt_put_terminal(&text, name && *name ? name : "input");
    if (!remember(&loader->inputs, txt_take(&text)))
        return false;
    input->name = loader->inputs.at[loader->inputs.count - 1];
    input->loader = loader;
    input->number = (uint32_t)loader->inputs.count;
    return true;
}

static bool fail_decoding(scaleplan_loader *loader, const io_input *input, io_decoder *decoder) {
    io_decoder_error(decoder, input->name, &loader->error);
    return false;
}

static bool read_problem(scaleplan_loader *loader, const io_input *input, const cJSON *document) {
    if (!txt_is_map(document))
        return io_fail(loader, io_tag(input, txt_line(document)),
                       "is not a problem, a manifest, a price list or the output of `ray status`. "
                       "A problem is a map with node_types in it.");
    scaleplan_problem *layer = scaleplan_problem_new(NULL);
    io_decoder decoder = {.tag = io_tag(input, 0)};
    if (layer && io_decode_record(&decoder, scaleplan_problem_root(layer), document, NULL))
        return io_join(loader, &loader->given, layer);
    scaleplan_problem_free(layer);
    return fail_decoding(loader, input, &decoder);
}

static void *state_of(scaleplan_loader *loader, size_t reader) {
    if (!loader->states[reader])
        loader->states[reader] = calloc(1, loader->readers[reader]->state_size + 1);
    return loader->states[reader];
}

/* Files of all kinds have a version. */
static bool resembles_problem(const cJSON *document) {
    scaleplan_field field = SCALEPLAN_FIELD_NONE;
    for (size_t i = 0; (field = scaleplan_kind_field_at(SCALEPLAN_KIND_PROBLEM, i)); i++)
        if (field != SCALEPLAN_FIELD_VERSION &&
            txt_get(document, scaleplan_field_name(SCALEPLAN_KIND_PROBLEM, field)))
            return true;
    return false;
}

static bool read_document(scaleplan_loader *loader, const io_input *input, const cJSON *document,
                          bool first) {
    const io_reader *reader;
    for (size_t i = 0; (reader = loader->readers[i]); i++)
        if (reader->claims_document && reader->claims_document(document))
            return state_of(loader, i) &&
                   reader->read_document(loader->states[i], loader, input, document) &&
                   io_warn_of_repeats(loader, input, document);
    if (input->in_folder && !resembles_problem(document))
        return io_warn_of_passing_over(loader, input, document);
    if (!first && txt_is_json(input->name, input->text, input->size))
        return io_fail(loader, io_tag(input, txt_line(document)),
                       "has trailing text after the end of the JSON. Remove it, or give it as a "
                       "file of its own.");
    return read_problem(loader, input, document);
}

static bool read_source(scaleplan_loader *loader, io_input *input, const txt_source *source) {
    input->text = source->text;
    input->size = source->size;
    const io_reader *reader;
    for (size_t i = 0; (reader = loader->readers[i]); i++)
        if (reader->claims_text && reader->claims_text(input))
            return state_of(loader, i) && reader->read_text(loader->states[i], loader, input);
    txt_fault fault;
    cJSON *documents =
        (input->in_folder ? io_parse_any : io_parse)(input->name, input->text, input->size, &fault);
    if (!documents)
        return io_fail_fault(loader, io_tag(input, 0), &fault);
    bool read = true;
    for (const cJSON *document = documents->child; document && read; document = document->next)
        read = read_document(loader, input, document, document == documents->child);
    cJSON_Delete(documents);
    return read;
}

scaleplan_status scaleplan_loader_add_bytes(scaleplan_loader *loader, const char *name,
                                            const char *bytes, size_t size,
                                            scaleplan_error **error) {
    io_input input = {0};
    txt_source source = {0};
    txt_fault fault;
    bool read = io_is_open(loader) && name_input(loader, name, &input) &&
                (txt_source_from_bytes(&source, bytes, size, &fault)
                     ? read_source(loader, &input, &source)
                     : io_fail_fault(loader, io_tag(&input, 0), &fault));
    txt_source_free(&source);
    return io_conclude(loader, read, error);
}

static bool read_file(scaleplan_loader *loader, const char *path, bool in_folder) {
    io_input input = {.in_folder = in_folder};
    txt_source source = {0};
    txt_fault fault;
    bool read = name_input(loader, txt_file_name(path), &input) &&
                (txt_source_from_file(&source, path, &fault)
                     ? read_source(loader, &input, &source)
                     : io_fail_fault(loader, io_tag(&input, 0), &fault));
    txt_source_free(&source);
    return read;
}

static bool read_folder(scaleplan_loader *loader, const char *path) {
    txt_names paths = {0};
    txt_fault fault;
    bool read = txt_list_folder(path, &paths, &fault) &&
                (paths.count || txt_fail(&fault, SCALEPLAN_ERROR_INVALID, 0,
                                         "holds no .yaml, .yml or .json file. Check the path."));
    io_input folder = {0};
    if (!read && name_input(loader, path, &folder))
        io_fail_fault(loader, io_tag(&folder, 0), &fault);
    for (size_t i = 0; read && i < paths.count; i++)
        read = read_file(loader, paths.at[i], true);
    txt_names_free(&paths);
    return read;
}

scaleplan_status scaleplan_loader_add_file(scaleplan_loader *loader, const char *path,
                                           scaleplan_error **error) {
    path = path ? path : "";
    bool read = io_is_open(loader) &&
                (txt_is_folder(path) ? read_folder(loader, path) : read_file(loader, path, false));
    return io_conclude(loader, read, error);
}

static bool add_spec(scaleplan_loader *loader, scaleplan_field list, const char *spec) {
    const char *kind = list == SCALEPLAN_FIELD_DEMANDS  ? "demand"
                       : list == SCALEPLAN_FIELD_FLOORS ? "floor"
                       : list == SCALEPLAN_FIELD_GANGS  ? "gang"
                                                        : NULL;
    if (!kind)
        return io_fail(loader, 0, "a spec can only add to demands, floors or gangs.");
    if (!loader->specs)
        loader->specs = scaleplan_problem_new(NULL);
    txt_buffer name = {0};
    txt_printf(&name, "--%s '%s'", kind, spec);
    io_input input = {0};
    bool named = loader->specs && !name.failed && name_input(loader, name.data, &input);
    txt_buffer_free(&name);
    if (!named)
        return false;
    io_decoder decoder = {.tag = io_tag(&input, 0)};
    return io_decode_spec(&decoder, scaleplan_problem_root(loader->specs), list, spec) ||
           fail_decoding(loader, &input, &decoder);
}

scaleplan_status scaleplan_loader_add_spec(scaleplan_loader *loader, scaleplan_field list,
                                           const char *spec, scaleplan_error **error) {
    return io_conclude(loader, io_is_open(loader) && add_spec(loader, list, spec ? spec : ""),
                       error);
}

scaleplan_status scaleplan_loader_set(scaleplan_loader *loader, const char *assignment,
                                      scaleplan_error **error) {
    bool kept =
        io_is_open(loader) && remember(&loader->assignments, strdup(assignment ? assignment : ""));
    return io_conclude(loader, kept, error);
}

static bool is_listed(const char *const *names, const char *name) {
    while (names && *names && strcmp(*names, name) != 0)
        names++;
    return names && *names;
}

static bool check_option(scaleplan_loader *loader, const char *name) {
    for (const io_reader *const *reader = loader->readers; *reader; reader++)
        if (is_listed((*reader)->options, name) || is_listed((*reader)->shared_options, name))
            return true;
    return io_fail(loader, 0, "unknown option \"%.80s\". docs/cli.md lists the options.", name);
}

scaleplan_status scaleplan_loader_set_option(scaleplan_loader *loader, const char *name,
                                             const char *value, scaleplan_error **error) {
    name = name ? name : "";
    bool kept = io_is_open(loader) && check_option(loader, name) &&
                remember(&loader->options, strdup(name)) &&
                remember(&loader->options, strdup(value ? value : ""));
    return io_conclude(loader, kept, error);
}
