/* For harnesses that run tests one after another in one process. */

#ifndef INSTRLOWER_H
#define INSTRLOWER_H

#if defined(__has_attribute)
#if __has_attribute(no_profile_instrument_function)
#define INSTRLOWER_UNCOUNTED __attribute__((no_profile_instrument_function))
#endif
#endif
#ifndef INSTRLOWER_UNCOUNTED
#define INSTRLOWER_UNCOUNTED
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* From now on, the whole process and the children that it starts count for the test `name`, which is
 * copied. NULL or "" returns to the name that the process began with, in INSTRLOWER_TEST. */
__attribute__((visibility("hidden"))) void instrlower_test(const char *name);

/* With this an ordinary build links, and does nothing. The runtime's definition takes its place. */
__attribute__((weak)) INSTRLOWER_UNCOUNTED void instrlower_test(const char *name) { (void)name; }

#ifdef __cplusplus
}
#endif

#endif
