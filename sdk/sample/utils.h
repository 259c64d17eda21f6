/* Stands in for the helper header of this name in NVIDIA's samples, if a folder has none. */
#ifndef ROCELAB_SAMPLE_UTILS_H
#define ROCELAB_SAMPLE_UTILS_H

#ifndef MIN
#define MIN(a, b) ((b) < (a) ? (b) : (a))
#endif
#ifndef MAX
#define MAX(a, b) ((b) > (a) ? (b) : (a))
#endif
#ifndef likely
#define likely(condition) __builtin_expect((condition) != 0, 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect((condition) != 0, 0)
#endif

#endif
