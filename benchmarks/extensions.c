/* The C side of extensions.rb. Each `repeat_` method makes one kind of call into the VM, `count` times. */
#include <ruby.h>

#define REPEAT(name, setup, step)                                                \
    static VALUE repeat_##name(VALUE self, VALUE count) {                        \
        long sum = 0;                                                            \
        VALUE subject = setup;                                                   \
        for (long turn = 0; turn < FIX2LONG(count); turn++) sum += (step);       \
        RB_GC_GUARD(subject);                                                    \
        return LONG2NUM(sum);                                                    \
    }

static ID next_id, field_id;
static const rb_data_type_t type = {"counter", {0, RUBY_DEFAULT_FREE}, 0, 0, RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED};

static VALUE counter(void) { return rb_data_typed_object_zalloc(rb_const_get(rb_cObject, rb_intern("Counter")), sizeof(long), &type); }

static VALUE one(VALUE self) { return INT2FIX(1); }
static VALUE add(VALUE self, VALUE a, VALUE b) { return LONG2FIX(FIX2LONG(a) + FIX2LONG(b)); }

static VALUE add_optional(int count, VALUE *values, VALUE self) {
    VALUE a, b;
    rb_scan_args(count, values, "11", &a, &b);
    return add(self, a, NIL_P(b) ? INT2FIX(1) : b);
}

REPEAT(funcallv, LONG2FIX(1), FIX2LONG(rb_funcallv(self, next_id, 1, &subject)))
REPEAT(yield, Qnil, FIX2LONG(rb_yield(LONG2FIX(turn))))
REPEAT(str_new, Qnil, RSTRING_LEN(rb_str_new("a string of a usual length", 10 + turn % 16)))
REPEAT(hash_aset, Qnil, FIX2LONG(rb_hash_aset(subject = turn % 20 ? subject : rb_hash_new(), LONG2FIX(turn), INT2FIX(1))))
REPEAT(ary_push, Qnil, RARRAY_LEN(rb_ary_push(subject = turn % 20 ? subject : rb_ary_new(), LONG2FIX(turn))))
REPEAT(ivar_get, Qnil, FIX2LONG(rb_ivar_get(self, field_id)))
REPEAT(typed_data_new, rb_obj_class(counter()), RTEST(rb_data_typed_object_zalloc(subject, sizeof(long), &type)))
REPEAT(typed_data_get, counter(), ++*(long *)(rb_check_typeddata)(subject, &type))

void Init_extensions(void) {
    VALUE class = rb_define_class("Native", rb_cObject);
    rb_undef_alloc_func(rb_define_class("Counter", rb_cObject));
    next_id = rb_intern("next");
    field_id = rb_intern("@field");
#define DEFINE(name, arity) rb_define_method(class, #name, name, arity)
    DEFINE(one, 0); DEFINE(add, 2); DEFINE(add_optional, -1);
    DEFINE(repeat_funcallv, 1); DEFINE(repeat_yield, 1); DEFINE(repeat_str_new, 1); DEFINE(repeat_hash_aset, 1);
    DEFINE(repeat_ary_push, 1); DEFINE(repeat_ivar_get, 1); DEFINE(repeat_typed_data_new, 1); DEFINE(repeat_typed_data_get, 1);
}
