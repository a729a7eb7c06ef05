// Balas, a Ruby to embed. This file is generated from crates/c/src.
//
// A function that returns a balas_value gives the caller a new one, to pass to balas_free. It may be an
// error: see balas_error_of. Arguments are only borrowed. NULL stands for nil, and an error that is
// passed as an argument comes back as the result. Text is UTF-8 that ends with a zero byte.
//
// A VM and its values stay on the thread that opened it.

#ifndef BALAS_H
#define BALAS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One Ruby world.
typedef struct balas_vm balas_vm;
// Stops a VM's program from any thread.
typedef struct balas_interrupter balas_interrupter;

typedef enum balas_error_kind {
  BALAS_EXCEPTION,
  // A `break`, `return` or `throw` is passing through a host function, which should return this.
  BALAS_JUMP,
  BALAS_MEMORY_LIMIT,
  BALAS_STEP_LIMIT,
  BALAS_TIME_LIMIT,
  BALAS_INTERRUPTED,
} balas_error_kind;

// A Ruby value, which this keeps alive, or an error.
typedef struct balas_value balas_value;

// The arguments of a call, to Ruby or from it.
typedef struct balas_arguments {
  const struct balas_value *const *values;
  size_t count;
  // A host function gets them sorted.
  const char *const *keyword_names;
  const struct balas_value *const *keyword_values;
  size_t keyword_count;
  // NULL if there is none.
  const struct balas_value *block;
} balas_arguments;

// A function for Ruby to call. It checks its own arguments, which it only borrows. It returns a value or an
// error, which the VM frees, or NULL for nil.
typedef struct balas_function {
  struct balas_value *(*call)(const balas_vm *vm,
                              const struct balas_value *receiver,
                              const struct balas_arguments *arguments,
                              void *data);
  void *data;
  // Gets `data` once the VM is done with the function. It may be NULL.
  void (*free)(void *data);
} balas_function;

// A kind of struct that objects hold. Its address tells it from others, so it should be static.
typedef struct balas_type {
  // Gets the struct once its object is collected, or the VM is closed. It may be NULL.
  void (*free)(void *data);
} balas_type;

typedef struct balas_error {
  enum balas_error_kind kind;
  // Empty unless it is an exception.
  const char *class_name;
  const char *message;
  // A line for each frame, innermost first.
  const char *backtrace;
} balas_error;

// What one call from the host may use. Zero means no limit.
typedef struct balas_limits {
  size_t memory_bytes;
  uint64_t steps;
  uint64_t milliseconds;
} balas_limits;

// All zero is a sandbox with no limits, whose output is dropped.
typedef struct balas_options {
  struct balas_limits limits;
  // Gets what is written to `$stdout`, as stream 1, and to `$stderr`, as stream 2.
  void (*output)(void *data, int32_t stream, const char *bytes, size_t length);
  void *output_data;
  // Leaves the sandbox: Ruby code can then do whatever the process can.
  bool os;
  // With `os`, the prefix of a Ruby 4.0 installation, whose standard library `require` then finds.
  const char *stdlib;
  bool disable_jit;
} balas_options;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Calls a method, even a private one. `arguments` may be NULL.
struct balas_value *balas_call(const balas_vm *vm,
                               const struct balas_value *receiver,
                               const char *name,
                               const struct balas_arguments *arguments);

// The top-level `self`, on which top-level methods are called.
struct balas_value *balas_main(const balas_vm *vm);

// Reads the constant at a path such as "Math::PI".
struct balas_value *balas_constant(const balas_vm *vm, const char *path);

// Gives nil or an error.
struct balas_value *balas_set_constant(const balas_vm *vm, const char *path, const struct balas_value *value);

// The name starts with `$`.
struct balas_value *balas_global(const balas_vm *vm, const char *name);

// Gives nil or an error.
struct balas_value *balas_set_global(const balas_vm *vm, const char *name, const struct balas_value *value);

// Defines a method that can be called anywhere. Gives nil or an error.
struct balas_value *balas_define_function(const balas_vm *vm, const char *name, struct balas_function function);

// Defines an instance method. Gives nil or an error.
struct balas_value *balas_define_method(const balas_vm *vm,
                                        const struct balas_value *owner,
                                        const char *name,
                                        struct balas_function function);

// Defines a method of the class or module itself. Gives nil or an error.
struct balas_value *balas_define_singleton_method(const balas_vm *vm,
                                                  const struct balas_value *owner,
                                                  const char *name,
                                                  struct balas_function function);

// Makes a Proc, as for a block.
struct balas_value *balas_proc(const balas_vm *vm, struct balas_function function);

// Makes the class at a path such as "Game::Player", or gives the one that is there. `superclass` may be NULL.
struct balas_value *balas_define_class(const balas_vm *vm, const char *path, const struct balas_value *superclass);

// Makes the module at a path, or gives the one that is there.
struct balas_value *balas_define_module(const balas_vm *vm, const char *path);

// Makes an instance of `owner` that holds `data`. If that fails, `data` is freed.
struct balas_value *balas_wrap(const balas_vm *vm,
                               const struct balas_value *owner,
                               const struct balas_type *kind,
                               void *data);

// What `value` holds, or NULL if that is not of this kind.
void *balas_unwrap(const balas_vm *vm, const struct balas_value *value, const struct balas_type *kind);

// NULL unless `value` is an error. The result lasts as long as `value`.
const struct balas_error *balas_error_of(const struct balas_value *value);

// An exception, for a host function to return.
struct balas_value *balas_exception(const char *class_name, const char *message);

void balas_free(struct balas_value *value);

// Another handle to the same object, as for keeping or returning an argument.
struct balas_value *balas_keep(const struct balas_value *value);

struct balas_value *balas_bool(const balas_vm *vm, bool truth);

struct balas_value *balas_integer(const balas_vm *vm, int64_t number);

struct balas_value *balas_float(const balas_vm *vm, double number);

// A UTF-8 String.
struct balas_value *balas_string(const balas_vm *vm, const char *contents);

// A binary String.
struct balas_value *balas_bytes(const balas_vm *vm, const char *bytes, size_t length);

struct balas_value *balas_symbol(const balas_vm *vm, const char *name);

struct balas_value *balas_array(const balas_vm *vm, const struct balas_value *const *values, size_t count);

struct balas_value *balas_hash(const balas_vm *vm,
                               const struct balas_value *const *keys,
                               const struct balas_value *const *values,
                               size_t count);

bool balas_is_nil(const struct balas_value *value);

// False for nil, false and errors.
bool balas_is_truthy(const struct balas_value *value);

// Converts as core methods do, and says whether that worked.
bool balas_to_integer(const balas_vm *vm, const struct balas_value *value, int64_t *number);

// Converts as core methods do, and says whether that worked.
bool balas_to_float(const balas_vm *vm, const struct balas_value *value, double *number);

// A String's bytes and then a zero, or NULL for anything else. They are copied at the first call, and last
// as long as `value`. `length` may be NULL.
const char *balas_to_string(const balas_vm *vm, const struct balas_value *value, size_t *length);

// Opens a VM. `options` may be NULL.
balas_vm *balas_open(const struct balas_options *options);

// Closes a VM that is not running. Its values are still to be freed.
void balas_close(balas_vm *vm);

// Changes the limits. The new steps and time apply from the next call.
void balas_set_limits(const balas_vm *vm, struct balas_limits limits);

// Runs `source` as a file of its own. `file` is only its name.
struct balas_value *balas_eval(const balas_vm *vm, const char *source, const char *file);

// Compiles `source` to a String of bytecode.
struct balas_value *balas_compile(const balas_vm *vm, const char *source, const char *file);

// Runs bytecode from this version of Balas. It is trusted as a shared library is.
struct balas_value *balas_load(const balas_vm *vm, const char *bytecode, size_t length);

// It may outlive the VM, and is freed by `balas_interrupter_free`.
balas_interrupter *balas_interrupter_new(const balas_vm *vm);

// Halts the Ruby code that is running, or else the next to run. It takes a lock, so it is not for a signal handler.
void balas_interrupt(const balas_interrupter *interrupter);

void balas_interrupter_free(balas_interrupter *interrupter);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BALAS_H */
