#include "text/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text/escape.h"

void txt_buffer_free(txt_buffer *buffer) {
    free(buffer->data);
    *buffer = (txt_buffer){0};
}

bool txt_reserve(txt_buffer *buffer, size_t more) {
    if (buffer->failed || more < buffer->capacity - buffer->size)
        return !buffer->failed;
    size_t needed = buffer->size + more + 1;
    size_t capacity = buffer->capacity + buffer->capacity / 2 + 64;
    if (capacity < needed)
        capacity = needed;
    char *data = needed > more ? realloc(buffer->data, capacity) : NULL;
    if (!data) {
        buffer->failed = true;
        return false;
    }
    data[buffer->size] = '\0';
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void txt_append(txt_buffer *buffer, const char *bytes, size_t size) {
    if (!size || !txt_reserve(buffer, size))
        return;
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void txt_put(txt_buffer *buffer, const char *text) {
    if (text)
        txt_append(buffer, text, strlen(text));
}

size_t txt_drop_cut_characters(char *text) {
    char *kept = text;
    for (const char *at = text; *at;) {
        unsigned char first = (unsigned char)*at;
        size_t whole = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 1, size = 1;
        while (size < whole && (at[size] & 0xc0) == 0x80)
            size++;
        for (size_t i = 0; size == whole && i < size; i++)
            *kept++ = at[i];
        at += size;
    }
    *kept = '\0';
    return (size_t)(kept - text);
}

void txt_vprintf(txt_buffer *buffer, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (size < 0)
        buffer->failed = true;
    if (!txt_reserve(buffer, (size_t)size))
        return;
    char *added = buffer->data + buffer->size;
    vsnprintf(added, (size_t)size + 1, format, arguments);
    buffer->size += strstr(format, "%.") ? txt_drop_cut_characters(added) : (size_t)size;
}

void txt_printf(txt_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    txt_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void txt_truncate(txt_buffer *buffer, size_t size) {
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = '\0';
    }
}

const char *txt_string(const txt_buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

char *txt_take(txt_buffer *buffer) {
    char *text = NULL;
    if (txt_reserve(buffer, 0)) {
        text = buffer->data;
        buffer->data = NULL;
    }
    txt_buffer_free(buffer);
    return text;
}

scaleplan_status txt_deliver(txt_buffer *buffer, char **text, scaleplan_error **error) {
    *text = txt_take(buffer);
    if (error)
        *error = NULL;
    return *text ? SCALEPLAN_OK : txt_no_memory(error);
}

scaleplan_status txt_no_memory(scaleplan_error **error) {
    if (error)
        *error = scaleplan_error_new(SCALEPLAN_ERROR_MEMORY, "out of memory.");
    return SCALEPLAN_ERROR_MEMORY;
}

scaleplan_status txt_verror(scaleplan_error **error, scaleplan_status status, const char *format,
                            va_list arguments) {
    if (!error)
        return status;
    txt_buffer raw = {0}, safe = {0};
    txt_vprintf(&raw, format, arguments);
    txt_put_terminal(&safe, txt_string(&raw));
    if (raw.failed || safe.failed)
        txt_no_memory(error);
    else
        *error = scaleplan_error_new(status, txt_string(&safe));
    txt_buffer_free(&raw);
    txt_buffer_free(&safe);
    return scaleplan_error_status(*error);
}

scaleplan_status txt_error(scaleplan_error **error, scaleplan_status status, const char *format,
                           ...) {
    va_list arguments;
    va_start(arguments, format);
    status = txt_verror(error, status, format, arguments);
    va_end(arguments);
    return status;
}

void *txt_grow(void *array, size_t *capacity, size_t count, size_t entry_size) {
    if (count >= *capacity) {
        size_t larger = count + count / 2 + 8;
        array = larger <= SIZE_MAX / entry_size ? realloc(array, larger * entry_size) : NULL;
        if (!array)
            return NULL;
        *capacity = larger;
    }
    memset((char *)array + count * entry_size, 0, entry_size);
    return array;
}
