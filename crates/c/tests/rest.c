// Uses each function that the example does not.
#include <assert.h>
#include <string.h>

#include "balas.h"

static balas_vm *vm;

static void expect(balas_value *value, const char *inspected) {
  balas_value *text = balas_call(vm, value, "inspect", NULL);
  const char *shown = balas_error_of(text) ? balas_error_of(text)->message : balas_to_string(vm, text, NULL);
  assert(strcmp(shown, inspected) == 0);
  balas_free(text), balas_free(value);
}

static balas_value *last(const balas_vm *vm, const balas_value *self, const balas_arguments *args, void *data) {
  return args->count ? balas_keep(args->values[args->count - 1]) : NULL;
}

static void count(void *data) { ++*(int *)data; }

int main(void) {
  int freed = 0;
  balas_function function = {last, &freed, count};
  vm = balas_open(NULL);

  balas_value *parts[] = {balas_bool(vm, true), balas_float(vm, 1.5), balas_bytes(vm, "\0\xff", 2), balas_symbol(vm, "a"), NULL};
  const balas_value *const *lent = (const balas_value *const *)parts;
  balas_value *array = balas_array(vm, lent, 5), *block = balas_proc(vm, function);
  expect(balas_call(vm, array, "map", &(balas_arguments){.block = block}), "[true, 1.5, \"\\x00\\xFF\", :a, nil]");
  expect(balas_hash(vm, lent + 3, lent, 1), "{a: true}");
  double number;
  size_t length;
  assert(balas_to_float(vm, parts[1], &number) && number == 1.5 && !balas_to_float(vm, parts[3], &number));
  assert(balas_to_string(vm, parts[2], &length) && length == 2 && !balas_to_string(vm, parts[1], NULL));
  assert(balas_is_truthy(parts[0]) && !balas_is_truthy(NULL));

  expect(balas_define_module(vm, "Host"), "Host");
  expect(balas_set_constant(vm, "Host::HALF", parts[1]), "nil");
  expect(balas_constant(vm, "Host::HALF"), "1.5");
  expect(balas_set_global(vm, "$name", parts[3]), "nil");
  expect(balas_global(vm, "$name"), ":a");
  expect(balas_define_function(vm, "last", function), "nil");
  expect(balas_eval(vm, NULL, "none.rb"), "a name or text is NULL, or not UTF-8");

  balas_value *bytecode = balas_compile(vm, "[last, last(1, 2)]", "stored.rb");
  const char *bytes = balas_to_string(vm, bytecode, &length);
  expect(balas_load(vm, bytes, length), "[nil, 2]");
  expect(balas_load(vm, bytes, length - 1), "bytecode is truncated");

  balas_interrupter *interrupter = balas_interrupter_new(vm);
  balas_interrupt(interrupter);
  expect(balas_eval(vm, "loop {}", "loop.rb"), "the program was interrupted");
  balas_set_limits(vm, (balas_limits){.milliseconds = 10});
  balas_value *halted = balas_eval(vm, "loop {}", "loop.rb");
  assert(balas_error_of(halted)->kind == BALAS_TIME_LIMIT);
  balas_close(vm);
  assert(freed == 2);
  balas_interrupt(interrupter);
  balas_interrupter_free(interrupter);

  vm = balas_open(&(balas_options){.os = true, .disable_jit = true});
  expect(balas_eval(vm, "File.exist?('/')", "os.rb"), "true");
  expect(array, "the value belongs to another VM");
  balas_close(vm);
  for (int i = 0; i < 5; i++) balas_free(parts[i]);
  balas_free(block), balas_free(bytecode), balas_free(halted);
}
