/* The public calls that read and write one tree. */
#include <stdlib.h>
#include <string.h>

#include <scaleplan/io.h>

#include "io/decode.h"
#include "io/documents.h"
#include "io/encode.h"
#include "text/replace.h"

static bool decode_root(io_decoder *decoder, scaleplan_record *root, const cJSON *document) {
    if (document->next)
        return io_refuse(decoder, document->next, NULL,
                         "a second document begins here, but a %s is one. Remove it.",
                         scaleplan_kind_name(scaleplan_record_kind(root)));
    if (scaleplan_record_kind(root) == SCALEPLAN_KIND_REPORT)
        return io_decode_field(decoder, root, SCALEPLAN_FIELD_FINDINGS, document, NULL);
    return io_decode_record(decoder, root, document, NULL);
}

/* Frees the source, which is `loaded` or has left its fault. */
static scaleplan_status read_source(scaleplan_record *root, const char *name, txt_source *source,
                                    bool loaded, txt_fault *fault, scaleplan_error **error) {
    cJSON *documents = loaded ? io_parse(name, source->text, source->size, fault) : NULL;
    io_decoder decoder = {0};
    scaleplan_status status = scaleplan_record_status(root, error);
    if (status == SCALEPLAN_OK && !documents)
        status = txt_fault_error(fault, name, error);
    else if (status == SCALEPLAN_OK && !decode_root(&decoder, root, documents->child))
        status = io_decoder_error(&decoder, name, error);
    cJSON_Delete(documents);
    txt_source_free(source);
    return status;
}

scaleplan_status scaleplan_json_read(scaleplan_record *root, const char *name, const char *bytes,
                                     size_t size, scaleplan_error **error) {
    txt_source source;
    txt_fault fault;
    bool loaded = txt_source_from_bytes(&source, bytes, size, &fault);
    return read_source(root, name ? name : "input", &source, loaded, &fault, error);
}

scaleplan_status scaleplan_json_read_file(scaleplan_record *root, const char *path,
                                          scaleplan_error **error) {
    txt_source source;
    txt_fault fault;
    path = path ? path : "";
    bool loaded = txt_source_from_file(&source, path, &fault);
    return read_source(root, txt_file_name(path), &source, loaded, &fault, error);
}

scaleplan_status scaleplan_json_write(const scaleplan_record *root, char **json,
                                      scaleplan_error **error) {
    *json = NULL;
    scaleplan_status status = scaleplan_record_status(root, error);
    if (status != SCALEPLAN_OK)
        return status;
    txt_buffer buffer = {0};
    io_encode_root(&buffer, root);
    return txt_deliver(&buffer, json, error);
}

scaleplan_status scaleplan_json_write_file(const scaleplan_record *root, const char *path,
                                           scaleplan_error **error) {
    char *json = NULL;
    txt_fault fault;
    path = path ? path : "";
    scaleplan_status status = scaleplan_json_write(root, &json, error);
    if (json && !txt_replace_file(path, json, strlen(json), &fault))
        status = txt_fault_error(&fault, path, error);
    free(json);
    return status;
}

void scaleplan_text_free(char *text) {
    free(text);
}
