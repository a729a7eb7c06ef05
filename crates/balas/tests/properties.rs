//! Hashes, strings, integers and the heap must agree with simple models of them, whatever is done to them.

use balas::{Bytes, Value, Vm};
use proptest::prelude::*;

thread_local! {
    static VM: Vm = Vm::new();
}

/// Calls the lambda that `source` makes.
fn ruby<T: balas::FromRuby>(source: &str, arguments: impl balas::IntoArguments) -> T {
    VM.with(|vm| vm.eval::<Value>(source).and_then(|lambda| vm.call(lambda, "call", arguments))).unwrap()
}

/// Keys of each kind that the table finds in its own way. The last kind's hashes collide.
const CHANGE_HASH: &str = "->(kind, steps) {
    colliding = Struct.new(:number) { def hash = number % 3 }
    key = [->(n) { n }, ->(n) { n.to_s }, ->(n) { [n] }, ->(n) { colliding.new(n) }][kind]
    table = {}
    steps.each do |step, number|
      case step
      when 0 then table.clear if number < 8
      when 1 then table = table.dup
      when 2 then table.rehash
      when 3 then table.shift
      when 4 then table.delete_if { _2 % 16 == number }
      when 5..9 then table.delete(key[number])
      else table[key[number]] = number
      end
    end
    [table.values, (0...100).filter_map { table[key[it]] }]
}";

/// `kept` shares storage with `text`, and must not see its changes.
const CHANGE_STRING: &str = "->(text, steps, pieces) {
    kept = text.dup
    steps.zip(pieces) do |(step, at), piece|
      at %= text.size + 1
      case step
      when 0 then text << piece
      when 1 then text.insert(at, piece)
      when 2 then text[at, 2] = piece
      when 3 then text.slice!(0, at)
      when 4 then text = text[at..]
      when 5 then text.chop!
      else text.reverse!
      end
    end
    [text, kept, text.size.to_s, text.ascii_only?.to_s]
}";

/// Links nodes through each kind of holder, between collections of either kind, and lists what a chain reaches.
const CHANGE_GRAPH: &str = "->(steps) {
    make = ->(number) {
      case number % 6
      when 0 then (list = []; [->(x) { list[0] = x }, -> { list[0] }])
      when 1 then (list = Array.new(400); [->(x) { list[399] = x }, -> { list[399] }])
      when 2 then (table = {}; [->(x) { table[:next] = x }, -> { table[:next] }])
      when 3 then (local = nil; [->(x) { local = x }, -> { local }])
      else
        owner = number % 6 == 4 ? Object.new : String.new
        [->(x) { owner.instance_variable_set(:@next, x) }, -> { owner.instance_variable_get(:@next) }]
      end << number.to_s
    }
    roots = Array.new(8, &make)
    steps.each_with_index do |(step, from, to), index|
      case step
      when 0 then GC.start
      when 1..3 then GC.start(full_mark: false)
      when 4..6 then roots[from] = make[8 + index]
      when 7..9 then roots[from][0][roots[to]]
      else make[8 + index].tap { it[0][roots[to]] }.then(&roots[from][0])
      end
    end
    roots.map { |node| Array.new(6) { node&.last&.to_i.tap { node = node && node[1][] } }.compact }
}";

/// Mostly near the powers of two at which an Integer changes its form.
fn integers() -> impl Strategy<Value = i128> {
    let edge = (prop::sample::select(&[0, 31, 32, 62, 63, 64, 125][..]), -2..3i128, any::<bool>());
    let edge = edge.prop_map(|(bits, off, negative)| (if negative { -1 } else { 1 } << bits) + off);
    prop_oneof![2 => edge, 1 => (any::<i128>(), 2..128).prop_map(|(number, shift)| number >> shift)]
}

proptest! {
    #[test]
    fn collections_keep_whatever_is_reachable(steps in prop::collection::vec((0..16i64, 0..8usize, 0..8usize), 0..60)) {
        let (mut roots, mut links): (Vec<i64>, _) = ((0..8).collect(), std::collections::HashMap::new());
        for (&(step, from, to), fresh) in steps.iter().zip(8..) {
            match step {
                0..=3 => {}
                4..=6 => roots[from] = fresh,
                7..=9 => _ = links.insert(roots[from], roots[to]),
                _ => links.extend([(fresh, roots[to]), (roots[from], fresh)]),
            }
        }
        let chain = |&root: &i64| std::iter::successors(Some(root), |node| links.get(node).copied()).take(6).collect();
        let expected: Vec<Vec<i64>> = roots.iter().map(chain).collect();
        let steps: Vec<_> = steps.into_iter().map(|(step, from, to)| [step, from as i64, to as i64]).collect();
        prop_assert_eq!(ruby::<Vec<Vec<i64>>>(CHANGE_GRAPH, (steps,)), expected);
    }

    #[test]
    fn a_hash_is_a_list_of_distinct_keys(kind in 0..4i64, steps in prop::collection::vec((0..24i64, 0..100i64), 0..300)) {
        let mut model = Vec::new();
        for &(step, number) in &steps {
            match step {
                0 if number < 8 => model.clear(),
                3 if !model.is_empty() => _ = model.remove(0),
                4 => model.retain(|key| key % 16 != number),
                5..=9 => model.retain(|&key| key != number),
                10.. if !model.contains(&number) => model.push(number),
                _ => {}
            }
        }
        let found = (0..100).filter(|key| model.contains(key)).collect();
        let steps: Vec<_> = steps.into_iter().map(<[i64; 2]>::from).collect();
        prop_assert_eq!(ruby::<Vec<Vec<i64>>>(CHANGE_HASH, (kind, steps)), [model, found]);
    }

    #[test]
    fn a_string_is_a_list_of_characters(
        text in "[ab]{0,400}|[aéあ😀]{0,200}",
        steps in prop::collection::vec((0..7i64, (0..500i64, "a{0,40}|[aéあ😀]{0,3}")), 0..20),
    ) {
        let mut model: Vec<char> = text.chars().collect();
        for (step, (at, piece)) in &steps {
            let (at, len) = (*at as usize % (model.len() + 1), model.len());
            match step {
                0 => model.extend(piece.chars()),
                1 => drop(model.splice(at..at, piece.chars())),
                2 => drop(model.splice(at..len.min(at + 2), piece.chars())),
                3 | 4 => drop(model.drain(..at)),
                5 => drop(model.pop()),
                _ => model.reverse(),
            }
        }
        let changed = String::from_iter(&model);
        let facts = [model.len().to_string(), changed.is_ascii().to_string()];
        let (steps, pieces): (Vec<_>, Vec<_>) = steps.into_iter().map(|(step, (at, piece))| ([step, at], piece)).unzip();
        prop_assert_eq!(ruby::<Vec<String>>(CHANGE_STRING, (&*text, steps, pieces)), [[changed, text.clone()], facts].concat());
    }

    #[test]
    fn any_bytes_are_valid_as_rust_judges_and_survive_a_dump(bytes in prop::collection::vec(any::<u8>(), 0..12)) {
        let source = "->(text) { [text.force_encoding('UTF-8').valid_encoding?, text.b.dump.undump.b == text.b] }";
        let is_valid = str::from_utf8(&bytes).is_ok();
        prop_assert_eq!(ruby::<Vec<bool>>(source, (Bytes(bytes),)), [is_valid, true]);
    }

    #[test]
    fn integers_compute_as_wide_ones_do(a in integers(), b in integers(), shift in 0..127i64) {
        prop_assume!(b != 0);
        // Ruby's division rounds down.
        let quotient = a / b - i128::from(a % b != 0 && (a < 0) != (b < 0));
        let expected = [a + b, a - b, quotient, a - quotient * b, a & b, a | b, a ^ b, !a, -a, a >> shift, a.cmp(&b) as i128];
        let source = "->(a, b, shift) {
            a, b = Integer(a), Integer(b)
            [a + b, a - b, a / b, a % b, a & b, a | b, a ^ b, ~a, -a, a >> shift, a <=> b].map(&:to_s)
        }";
        let found: Vec<String> = ruby(source, (a.to_string(), b.to_string(), shift));
        prop_assert_eq!(found, expected.map(|number| number.to_string()));
    }

    #[test]
    fn long_integers_keep_the_laws(a in "-?[1-9][0-9]{0,400}", b in "-?[1-9][0-9]{0,200}", shift in 0..300i64) {
        let source = "->(digits, other, shift) {
            a, b = Integer(digits), Integer(other)
            quotient, rest = a.divmod(b)
            [a.to_s == digits, quotient * b + rest == a, rest.abs < b.abs, a * b / b == a, a << shift == a * 2**shift,
             (a & b) + (a | b) == a + b, (a + 1 - a).equal?(1), Integer.sqrt(a * a) == a.abs, a.gcd(b) * a.lcm(b) == (a * b).abs]
        }";
        prop_assert_eq!(ruby::<Vec<bool>>(source, (a, b, shift)), [true; 9]);
    }
}
