#include "image.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool image_create(image *result, int32_t height, int32_t width) {
  *result = (image){height, width, NULL};
  result->pixels = malloc(image_bytes(result));
  if (!result->pixels)
    fprintf(stderr, "error: there is no memory for an image of %d x %d pixels\n", width, height);
  return result->pixels != NULL;
}

bool image_generate(image *result, int number) {
  if (!image_create(result, 700 + number * 577 % 1500, 2400 - number * 811 % 1900))
    return false;
  int period = 24 + 16 * number;
  uint8_t *sample = result->pixels;
  for (int y = 0; y < result->height; ++y) {
    for (int x = 0; x < result->width; ++x) {
      int shade = (x / period + y / period) % 2 * 48 + 64 * y / result->height;
      for (int channel = 0; channel < 3; ++channel)
        *sample++ = (uint8_t)(shade + ((number + 1) >> channel & 1) * 140);
    }
  }
  return true;
}

/* Reading. These functions return what is wrong, or null. */

typedef struct reader {
  const uint8_t *next;
  const uint8_t *end;
} reader;

static const char too_short[] = "the file ends before its last pixel";

static size_t remaining(const reader *in) { return (size_t)(in->end - in->next); }

static bool skip_text(reader *in, const char *text) {
  bool found = remaining(in) >= strlen(text) && memcmp(in->next, text, strlen(text)) == 0;
  in->next += found ? strlen(text) : 0;
  return found;
}

static void skip_comment(reader *in) {
  if (!skip_text(in, "#"))
    return;
  while (remaining(in) && *in->next != '\n' && *in->next != '\r')
    ++in->next;
}

/* -1 if what comes next is not a number below 2^31. */
static int32_t read_number(reader *in) {
  for (skip_comment(in); remaining(in) && isspace(*in->next); skip_comment(in))
    ++in->next;
  const uint8_t *start = in->next;
  int64_t number = 0;
  while (remaining(in) && isdigit(*in->next) && number <= INT32_MAX)
    number = number * 10 + (*in->next++ - '0');
  bool ends = !remaining(in) || isspace(*in->next) || *in->next == '#';
  return in->next > start && ends && number <= INT32_MAX ? (int32_t)number : -1;
}

/* One white-space character ends a binary file's header. A line feed after a carriage return could also be the first
 * sample, so the length of the file decides. */
static void skip_header_end(reader *in, size_t sample_bytes) {
  skip_comment(in);
  if (remaining(in) >= sample_bytes + 2 && skip_text(in, "\r\n"))
    return;
  in->next += remaining(in) > 0;
}

static const char *read_samples(reader *in, image *result, bool binary, int32_t max_value) {
  for (size_t i = 0; i < image_bytes(result); ++i) {
    int32_t sample = binary ? *in->next++ : read_number(in);
    if (binary && max_value > UINT8_MAX)
      sample = sample << 8 | *in->next++;
    if (sample < 0)
      return remaining(in) ? "a sample is not a number" : too_short;
    if (sample > max_value)
      return "a sample is above the header's maximum";
    result->pixels[i] = (uint8_t)((sample * UINT8_MAX + max_value / 2) / max_value);
  }
  return NULL;
}

static const char *parse_ppm(reader *in, image *result) {
  skip_text(in, "\xef\xbb\xbf"); /* The byte-order mark that some editors add. */
  bool binary = skip_text(in, "P6");
  if (!binary && !skip_text(in, "P3"))
    return "not a PPM file, which starts with P6 or P3";
  result->width = read_number(in);
  result->height = read_number(in);
  if (result->width < 1 || result->height < 1)
    return "the width and height must be numbers from 1 to 2147483647";
  int32_t max_value = read_number(in);
  if (max_value < 1 || max_value > UINT16_MAX)
    return "the maximum value must be a number from 1 to 65535";

  if (image_bytes(result) > remaining(in))
    return too_short;
  if (binary) {
    size_t sample_bytes = image_bytes(result) * (max_value > UINT8_MAX ? 2 : 1);
    skip_header_end(in, sample_bytes);
    if (sample_bytes > remaining(in))
      return too_short;
  }
  result->pixels = malloc(image_bytes(result));
  return result->pixels ? read_samples(in, result, binary, max_value) : strerror(ENOMEM);
}

/* Grows the buffer as it goes, since a pipe has no size. */
static const char *read_file(const char *path, uint8_t **bytes, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return strerror(errno);
  const char *problem = NULL;
  for (size_t capacity = 1 << 16; !problem && !feof(file); capacity *= 2) {
    uint8_t *grown = realloc(*bytes, capacity);
    if (grown) {
      *bytes = grown;
      *size += fread(grown + *size, 1, capacity - *size, file);
    }
    if (!grown || ferror(file))
      problem = strerror(errno);
  }
  fclose(file);
  return problem;
}

bool image_read_ppm(image *result, const char *path) {
  *result = (image){0};
  uint8_t *bytes = NULL;
  size_t size = 0;
  const char *problem = read_file(path, &bytes, &size);
  if (!problem)
    problem = parse_ppm(&(reader){bytes, bytes + size}, result);
  free(bytes);
  if (problem) {
    fprintf(stderr, "error: %s: %s\n", path, problem);
    free(result->pixels);
    *result = (image){0};
  }
  return !problem;
}

bool image_write_ppm(const image *image, const char *path) {
  FILE *file = fopen(path, "wb");
  bool written = file && fprintf(file, "P6\n%d %d\n255\n", image->width, image->height) > 0 &&
                 fwrite(image->pixels, image_bytes(image), 1, file) == 1;
  if (file && fclose(file) != 0)
    written = false;
  if (!written)
    fprintf(stderr, "error: cannot write %s: %s\n", path, strerror(errno));
  return written;
}
