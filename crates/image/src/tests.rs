//! Small sources in, an image or its faults out.

use super::{Source, assemble};
use balas_bytecode::{Builtin, Insn, Visibility, image::*};

const RUST: &str = r#"
/// Documented.
#[method(Outer::Inner, "size" | "length", leaf)]
fn size(this: Str) -> usize {
    this.len()
}

#[primitive]
pub fn pick(
    vm: &mut Vm,
    index: Index,
) -> Value {
}
"#;

fn build(ruby: &str) -> Result<Image, String> {
    let sources = [("a.rb", ruby), ("b.rs", RUST)];
    let sources = sources.map(|(path, text)| Source { path: path.into(), topic: "a".into(), text: text.into() });
    let (bytes, _) = assemble(&sources, "rust")?;
    let words = vec![0_u32; bytes.len().div_ceil(4)].leak();
    // SAFETY: the words are aligned, leaked, and cover the bytes that the writer made.
    unsafe {
        let aligned = std::slice::from_raw_parts_mut(words.as_mut_ptr().cast::<u8>(), bytes.len());
        aligned.copy_from_slice(&bytes);
        Ok(Image::new(aligned))
    }
}

#[test]
fn declarations_reach_the_image() {
    let ruby = "module Outer
      class Inner < String
        alias count size
        private def at(index) = Primitive.pick(index)
      end
    end";
    let image = build(ruby).unwrap();
    let inner = image.module(image.find_module("Outer::Inner").unwrap());
    let method = |name: &str| inner.methods.iter().find(|method| image.symbol(method.name) == name.as_bytes()).unwrap();
    assert_eq!(inner.superclass, Some(ModuleId(Builtin::String as u32)));
    assert_eq!(method("count").body(), method("length").body());
    assert_eq!(method("at").visibility(), Visibility::Private);
    let MethodBody::Ruby(at) = method("at").body() else { panic!("`at` is written in Ruby") };
    let at = image.unit(at);
    assert_eq!((image.symbol(at.file), at.first_line), (&b"<internal:a>"[..], 4));
    assert!(
        matches!(at.insns[..], [Insn::DelegateLeave { args, primitive }] if args.range() == (1..2) && primitive.0 == 1)
    );
}

#[test]
fn every_fault_names_its_line() {
    let ruby = "class Array
      def a = Primitive.absent
      def b = Primitive.pick(1, 2)
      def b; end
      puts 1
    end";
    let faults = build(ruby).err().unwrap();
    let expected = [
        "a.rb:2: unknown primitive absent",
        "a.rb:3: primitive pick takes 1..=1 arguments, not 2",
        "a.rb:4: method b is also defined at a.rb:3",
        "a.rb:5: expected a symbol",
        "b.rs:3: no Ruby file declares Outer::Inner",
    ];
    assert_eq!(faults.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn a_mandatory_only_body_has_only_the_required_parameters() {
    let ruby = "module Outer
      class Inner
        def at(index, fallback = 0) = Primitive.mandatory_only? ? Primitive.pick(index) : fallback
      end
    end";
    let image = build(ruby).unwrap();
    let methods = image.module(image.find_module("Outer::Inner").unwrap()).methods;
    let body =
        methods.iter().find_map(|method| if let MethodBody::Ruby(unit) = method.body() { Some(unit) } else { None });
    let general = image.unit(body.unwrap());
    let short = general.mandatory_only.as_ref().unwrap();
    assert_eq!((general.params.max(), short.params.max()), (Some(2), Some(1)));
    assert_eq!(general.insns.iter().map(Insn::mnemonic).collect::<Vec<_>>(), ["jump_if_given", "load_int", "return"]);
    assert!(matches!(short.insns[..], [Insn::DelegateLeave { .. }]));
}
