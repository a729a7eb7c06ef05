// What a VM costs its host, in Balas or with -DMRUBY in mruby. Prints the microseconds to open one,
// evaluate `1 + 1` and close it; the resident bytes of each of 1,000; the nanoseconds of a call into Ruby
// and of one out of it; and the bytes gained over argv[1] more VMs.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { COUNT = 1000, CALLS = 1000000 };

#define METHODS "def inner(n) = n + 1\ndef outer(count) = (n = 0; n = host(n) while n < count; n)"

#ifdef MRUBY
#include <mruby.h>
#include <mruby/compile.h>

static void *start(void) {
  mrb_state *vm = mrb_open();
  assert(mrb_integer(mrb_load_string(vm, "1 + 1")) == 2);
  return vm;
}

static mrb_value host(mrb_state *vm, mrb_value self) { return mrb_int_value(vm, mrb_integer(mrb_get_arg1(vm)) + 1); }

static void define(mrb_state *vm) {
  mrb_define_method(vm, vm->object_class, "host", host, MRB_ARGS_REQ(1));
  mrb_load_string(vm, METHODS);
}

static int64_t call(mrb_state *vm, const char *name, int64_t number) {
  return mrb_integer(mrb_funcall(vm, mrb_nil_value(), name, 1, mrb_int_value(vm, number)));
}

#define stop mrb_close
#else
#include "balas.h"

static void *start(void) {
  balas_vm *vm = balas_open(NULL);
  balas_value *sum = balas_eval(vm, "1 + 1", "sum.rb");
  int64_t number;
  assert(balas_to_integer(vm, sum, &number) && number == 2);
  balas_free(sum);
  return vm;
}

static balas_value *host(const balas_vm *vm, const balas_value *self, const balas_arguments *args, void *data) {
  int64_t number;
  assert(balas_to_integer(vm, args->values[0], &number));
  return balas_integer(vm, number + 1);
}

static void define(balas_vm *vm) {
  balas_free(balas_define_function(vm, "host", (balas_function){.call = host}));
  balas_free(balas_eval(vm, METHODS, "methods.rb"));
}

static int64_t call(balas_vm *vm, const char *name, int64_t number) {
  balas_value *argument = balas_integer(vm, number);
  balas_value *result = balas_call(vm, NULL, name, &(balas_arguments){(const balas_value *[]){argument}, 1});
  assert(balas_to_integer(vm, result, &number));
  balas_free(argument), balas_free(result);
  return number;
}

#define stop balas_close
#endif

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static long resident(void) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  assert(file && fscanf(file, "%*d %ld", &pages) == 1);
  fclose(file);
  return pages * sysconf(_SC_PAGESIZE);
}

static int order(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

int main(int argc, char **argv) {
  static double times[COUNT];
  static void *vms[COUNT];
  for (int i = 0; i < COUNT; i++) {
    double began = now();
    stop(start());
    times[i] = now() - began;
  }
  qsort(times, COUNT, sizeof *times, order);

  resident();
  long before = resident();
  for (long i = atol(argv[1]); i > 0; i--) stop(start());
  long churned = resident();

  for (int i = 0; i < COUNT; i++) vms[i] = start();
  long each = (resident() - churned) / COUNT;

  define(vms[0]);
  double began = now();
  for (int64_t n = 0; n < CALLS; n++) assert(call(vms[0], "inner", n) == n + 1);
  double called = now();
  assert(call(vms[0], "outer", CALLS) == CALLS);
  double in = (called - began) * 1e3 / CALLS, out = (now() - called) * 1e3 / CALLS;
  printf("%f %ld %f %f %ld\n", times[COUNT / 2], each, in, out, churned - before);
}
