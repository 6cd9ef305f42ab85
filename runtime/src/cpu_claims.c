#include "cpu_claims.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static kci_claim *claims;

/* Empty for any other parameter. */
static kci_range added_range(const kci_claim *claim, uint32_t index) {
  const kc_parameter_info *parameter = &claim->kernel->parameters[index];
  if (!(parameter->use & KC_USE_SHARED_ADDS) || kci_is_absent(parameter, claim->arguments[index]))
    return (kci_range){0, 0};
  return kci_range_of(claim->arguments[index]);
}

static bool collide(const kci_claim *a, const kci_claim *b) {
  for (uint32_t i = 0; i < a->kernel->parameter_count; ++i) {
    for (uint32_t j = 0; j < b->kernel->parameter_count; ++j) {
      if (kci_intersect(added_range(a, i), added_range(b, j)))
        return true;
    }
  }
  return false;
}

/* An application's scheduler may start a launch on a thread that is waiting in another, which must not wait for itself.
 */
static bool must_wait(const kci_claim *claim) {
  for (const kci_claim *other = claims; other; other = other->next) {
    if (!pthread_equal(other->owner, claim->owner) && collide(claim, other))
      return true;
  }
  return false;
}

/* The threads that held claims do not exist in a child process. */
static void forget_claims(void) {
  pthread_mutex_init(&mutex, NULL);
  pthread_cond_init(&released, NULL);
  claims = NULL;
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_claims); }

void kci_claim_adds(kci_claim *claim, const kc_kernel_info *kernel, const void *const *arguments) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  *claim = (kci_claim){.kernel = kernel, .arguments = arguments, .owner = pthread_self()};
  pthread_mutex_lock(&mutex);
  while (must_wait(claim))
    pthread_cond_wait(&released, &mutex);
  claim->next = claims;
  claims = claim;
  pthread_mutex_unlock(&mutex);
}

void kci_release_adds(kci_claim *claim) {
  pthread_mutex_lock(&mutex);
  kci_claim **link = &claims;
  while (*link != claim)
    link = &(*link)->next;
  *link = claim->next;
  pthread_cond_broadcast(&released);
  pthread_mutex_unlock(&mutex);
}
