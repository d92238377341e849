/* The stop callback of the Python package. One written in Python would wait for the interpreter's
 * lock at every poll, and so stall a search whenever another thread is busy. */
#include <stdatomic.h>
#include <stdbool.h>

/* `flag` is an int of the caller's, at first 0. */
void scaleplan_python_request_stop(atomic_int *flag);
bool scaleplan_python_should_stop(void *flag);

void scaleplan_python_request_stop(atomic_int *flag) {
    atomic_store(flag, 1);
}

bool scaleplan_python_should_stop(void *flag) {
    return atomic_load((atomic_int *)flag) != 0;
}
