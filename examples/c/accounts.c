// Gives a sandboxed script a C struct, calls back into it, and stops it when it runs away.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "balas.h"

typedef struct {
  int64_t cents;
} account;

static void close_account(void *data) {
  printf("closed with %lld\n", (long long)((account *)data)->cents);
  free(data);
}

static const balas_type account_type = {.free = close_account};

// Account.new
static balas_value *account_new(const balas_vm *vm, const balas_value *self, const balas_arguments *args, void *data) {
  return balas_wrap(vm, self, &account_type, calloc(1, sizeof(account)));
}

// Account#deposit(cents, fee: 0) { |balance| ... }
static balas_value *deposit(const balas_vm *vm, const balas_value *self, const balas_arguments *args, void *data) {
  account *it = balas_unwrap(vm, self, &account_type);
  int64_t cents, fee = 0;
  if (!it || args->count != 1 || !balas_to_integer(vm, args->values[0], &cents))
    return balas_exception("ArgumentError", "deposit takes a number of cents");
  for (size_t i = 0; i < args->keyword_count; i++)
    if (strcmp(args->keyword_names[i], "fee") != 0 || !balas_to_integer(vm, args->keyword_values[i], &fee))
      return balas_exception("ArgumentError", "the only keyword is fee");
  it->cents += cents - fee;

  balas_value *balance = balas_integer(vm, it->cents);
  if (!args->block) return balance;
  const balas_value *yielded[] = {balance};
  balas_value *result = balas_call(vm, args->block, "call", &(balas_arguments){.values = yielded, .count = 1});
  balas_free(balance);
  return result;  // An error from the block goes back to Ruby like any value.
}

static void print(void *data, int32_t stream, const char *bytes, size_t length) { fwrite(bytes, 1, length, stdout); }

// Prints a result unless it is nil, and frees it.
static void show(const balas_vm *vm, balas_value *result) {
  const balas_error *error = balas_error_of(result);
  if (error && error->kind == BALAS_EXCEPTION) {
    printf("%s: %s\n%s\n", error->class_name, error->message, error->backtrace);
  } else if (error) {
    printf("%s\n", error->message);
  } else if (!balas_is_nil(result)) {
    balas_value *text = balas_call(vm, result, "inspect", NULL);
    const char *shown = balas_to_string(vm, text, NULL);
    printf("%s\n", shown ? shown : "?");
    balas_free(text);
  }
  balas_free(result);
}

int main(void) {
  balas_vm *vm = balas_open(&(balas_options){.limits = {.memory_bytes = 16 << 20, .steps = 1000000}, .output = print});

  balas_value *class = balas_define_class(vm, "Account", NULL);
  show(vm, balas_define_singleton_method(vm, class, "new", (balas_function){.call = account_new}));
  show(vm, balas_define_method(vm, class, "deposit", (balas_function){.call = deposit}));
  balas_free(class);

  show(vm, balas_eval(vm,
                      "$account = Account.new\n"
                      "$account.deposit(500, fee: 20) { puts \"balance #{it}\" }\n"
                      "def price(item, count:) = { item:, total: count * 2.5 }",
                      "setup.rb"));

  balas_value *top = balas_main(vm), *item = balas_string(vm, "tea"), *count = balas_integer(vm, 3);
  show(vm, balas_call(vm, top, "price",
                      &(balas_arguments){.values = (const balas_value *[]){item},
                                         .count = 1,
                                         .keyword_names = (const char *[]){"count"},
                                         .keyword_values = (const balas_value *[]){count},
                                         .keyword_count = 1}));
  balas_free(top), balas_free(item), balas_free(count);

  show(vm, balas_eval(vm, "$account.deposit(20) { break :early }", "break.rb"));
  show(vm, balas_eval(vm, "$account.deposit('much')", "wrong.rb"));
  show(vm, balas_eval(vm, "loop {}", "runaway.rb"));
  balas_close(vm);
}
