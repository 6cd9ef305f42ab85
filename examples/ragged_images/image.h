/* RGB images in host memory, and PPM files. A function that fails says why on stderr. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct image {
  int32_t height;
  int32_t width;
  uint8_t *pixels; /* Three bytes each; from malloc. */
} image;

static inline size_t image_bytes(const image *image) { return (size_t)image->height * image->width * 3; }

bool image_create(image *result, int32_t height, int32_t width);

/* A pattern whose size and colours depend on `number`. */
bool image_generate(image *result, int number);

/* Reads a binary (P6) or plain (P3) file, scaling its samples to 8 bits. */
bool image_read_ppm(image *result, const char *path);

bool image_write_ppm(const image *image, const char *path);
