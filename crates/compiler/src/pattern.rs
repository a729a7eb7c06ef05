//! Pattern matching, as plain calls and jumps.

use crate::{Compiler, Want, assembler::Label, call::Argument};
use balas_bytecode::{Builtin, Insn, Name, Reg};
use ruby_prism::{
    ArrayPatternNode, CaseMatchNode, FindPatternNode, HashPatternNode, MatchPredicateNode, MatchRequiredNode, Node,
    NodeList, StatementsNode,
};

/// One attempt to match a value.
#[derive(Clone, Copy)]
struct Attempt {
    value: Reg,
    failed: Label,
    /// The first of the [`EVIDENCE`] registers that say why the match failed, if an error will tell.
    evidence: Option<Reg>,
    /// Holds what `deconstruct` gave for this value: nil before it is called, false if it is missing.
    deconstructed: Option<Reg>,
}

/// A reason, then up to three values for its message. See `Runtime.pattern_mismatch`.
const EVIDENCE: usize = 4;

impl Attempt {
    fn on(self, value: Reg) -> Attempt {
        Attempt { value, deconstructed: None, ..self }
    }
}

impl<'pr> Compiler<'_, 'pr> {
    pub fn match_predicate(&mut self, node: &MatchPredicateNode<'pr>, want: Want) {
        let value = self.push(&node.value());
        self.truth_of(want, |this, failed| {
            this.pattern(&node.pattern(), Attempt { value, failed, evidence: None, deconstructed: None });
        });
    }

    pub fn match_required(&mut self, node: &MatchRequiredNode<'pr>, want: Want) {
        let value = self.push(&node.value());
        let (failed, done, evidence) = (self.label(), self.label(), Some(self.evidence()));
        self.pattern(&node.pattern(), Attempt { value, failed, evidence, deconstructed: None });
        self.jump(done);
        self.bind(failed);
        self.raise_mismatch(value, evidence, Want::Nothing);
        self.bind(done);
        self.nil(want);
    }

    pub fn case_match(&mut self, node: &CaseMatchNode<'pr>, want: Want) {
        let (value, deconstructed) = (self.temporary(), self.temporary());
        self.optional(node.predicate(), Want::Into(value));
        self.nil(Want::Into(deconstructed));
        let construct = self.construct("case", node.location());
        let explains = node.conditions().len() == 1 && node.else_clause().is_none();
        let (evidence, done) = (explains.then(|| self.evidence()), self.label());
        for clause in node.conditions().iter().filter_map(|clause| clause.as_in_node()) {
            let failed = self.label();
            self.statement_starts(&clause.pattern(), Want::Return);
            self.pattern(&clause.pattern(), Attempt { value, failed, evidence, deconstructed: Some(deconstructed) });
            self.way_taken(construct, "in", || {
                Some(clause.statements().map_or(clause.location(), |body| body.location()))
            });
            self.statements(clause.statements(), want);
            self.jump(done);
            self.bind(failed);
        }
        self.way_taken(construct, "else", || {
            node.else_clause().map(|clause| crate::condition::arm_location(&clause.as_node()))
        });
        match node.else_clause() {
            Some(otherwise) => self.statements(otherwise.statements(), want),
            None => self.raise_mismatch(value, evidence, want),
        }
        self.bind(done);
    }

    fn evidence(&mut self) -> Reg {
        [(); EVIDENCE].map(|()| self.temporary())[0]
    }

    fn raise_mismatch(&mut self, value: Reg, evidence: Option<Reg>, want: Want) {
        let evidence = evidence.into_iter().flat_map(|first| (0..EVIDENCE).map(move |at| first.plus(at)));
        let arguments: Vec<_> = [value].into_iter().chain(evidence).map(Argument::Reg).collect();
        self.runtime("pattern_mismatch", &arguments, want);
    }

    /// Fails the attempt unless the truth of `test` is `expected`.
    fn require(&mut self, test: Reg, expected: bool, attempt: Attempt, reason: &str, details: &[Argument<'_, 'pr>]) {
        if attempt.evidence.is_none() {
            return self.jump_when(test, !expected, attempt.failed);
        }
        let passed = self.label();
        self.jump_when(test, expected, passed);
        self.give_up(attempt, reason, details);
        self.bind(passed);
    }

    fn give_up(&mut self, attempt: Attempt, reason: &str, details: &[Argument<'_, 'pr>]) {
        if let Some(first) = attempt.evidence {
            let values = [self.name(reason).into()].into_iter().chain(details.iter().copied());
            for (at, value) in values.chain(std::iter::repeat(Argument::Bool(false))).take(EVIDENCE).enumerate() {
                self.load_argument(value, first.plus(at));
            }
        }
        self.jump(attempt.failed);
    }

    /// Falls through if the pattern matches.
    fn pattern(&mut self, node: &Node<'pr>, attempt: Attempt) {
        self.visit(node, |this| {
            cases!(node {
                as_local_variable_target_node(_) => this.capture(node, attempt.value),
                as_capture_pattern_node(capture) => {
                    this.pattern(&capture.value(), attempt);
                    this.capture(&capture.target().as_node(), attempt.value);
                },
                as_alternation_pattern_node(either) => {
                    let (second, matched) = (this.label(), this.label());
                    this.pattern(&either.left(), Attempt { failed: second, evidence: None, ..attempt });
                    this.jump(matched);
                    this.bind(second);
                    this.pattern(&either.right(), attempt);
                    this.bind(matched);
                },
                as_array_pattern_node(array) => this.array_pattern(&array, attempt),
                as_find_pattern_node(find) => this.find_pattern(&find, attempt),
                as_hash_pattern_node(hash) => this.hash_pattern(&hash, attempt),
                as_if_node(guard) => this.guarded(guard.statements(), &guard.predicate(), true, attempt),
                as_unless_node(guard) => this.guarded(guard.statements(), &guard.predicate(), false, attempt),
                as_implicit_node(implicit) => this.pattern(&implicit.value(), attempt),
                as_parentheses_node(group) => group.body().iter().for_each(|body| this.pattern(body, attempt)),
                as_statements_node(list) => list.body().iter().for_each(|only| this.pattern(&only, attempt)),
                as_pinned_variable_node(pinned) => this.value_pattern(&pinned.variable(), attempt),
                as_pinned_expression_node(pinned) => this.value_pattern(&pinned.expression(), attempt),
                _ => this.value_pattern(node, attempt),
            })
        });
    }

    fn capture(&mut self, target: &Node<'pr>, value: Reg) {
        let place = self.target(target);
        self.store(&place, value);
    }

    fn guarded(&mut self, inner: Option<StatementsNode<'pr>>, guard: &Node<'pr>, expected: bool, attempt: Attempt) {
        inner.iter().for_each(|inner| self.pattern(&inner.as_node(), attempt));
        let passed = self.label();
        self.branch(guard, expected, passed);
        self.give_up(attempt, "guard", &[]);
        self.bind(passed);
    }

    fn value_pattern(&mut self, node: &Node<'pr>, attempt: Attempt) {
        let pattern = self.temporary();
        self.compile_unchanged(node, Want::Into(pattern));
        let test = self.temporary();
        self.emit(Insn::CaseEq { dst: test, a: pattern, b: attempt.value });
        self.require(test, true, attempt, "case_eq", &[pattern.into(), attempt.value.into()]);
    }

    /// Calls `method`, which must give a `class`, if the value has it. Otherwise `dst` gets a false value.
    fn convert(&mut self, value: Reg, method: &str, arguments: &[Argument<'_, 'pr>], class: Builtin, dst: Reg) {
        let (name, done, test) = (self.name(method), self.label(), self.temporary());
        self.send(value, "respond_to?", &[name.into()], Want::Into(dst));
        self.jump_when(dst, false, done);
        self.send(value, method, arguments, Want::Into(dst));
        self.emit(Insn::LoadBuiltin { dst: test, class });
        self.emit(Insn::CaseEq { dst: test, a: test, b: dst });
        self.jump_when(test, true, done);
        self.runtime("bad_deconstruction", &[name.into()], Want::Nothing);
        self.bind(done);
    }

    /// The value as an array of `count` elements, or of at least that many if `open`, and its length.
    fn deconstruct(&mut self, constant: Option<Node<'pr>>, count: usize, open: bool, attempt: Attempt) -> (Reg, Reg) {
        constant.iter().for_each(|constant| self.value_pattern(constant, attempt));
        let (ask, known) = (self.label(), self.label());
        let array = attempt.deconstructed.unwrap_or_else(|| self.temporary());
        if attempt.deconstructed.is_some() {
            self.jump_if_nil(array, ask);
            self.jump(known);
        }
        self.bind(ask);
        self.convert(attempt.value, "deconstruct", &[], Builtin::Array, array);
        self.bind(known);
        let method = self.name("deconstruct");
        self.require(array, true, attempt, "missing_method", &[attempt.value.into(), method.into()]);

        let (length, test) = (self.temporary(), self.temporary());
        self.send(array, "length", &[], Want::Into(length));
        self.emit(Insn::LoadInt { dst: test, value: count as i32 });
        let (dst, a, b) = (test, length, test);
        self.emit(if open { Insn::Ge { dst, a, b } } else { Insn::Eq { dst, a, b } });
        let reason = if open { "too_short" } else { "length" };
        self.require(test, true, attempt, reason, &[array.into(), length.into(), Argument::Int(count as i32)]);
        (array, length)
    }

    /// Matches `patterns` against the elements from `base + offset` on.
    fn elements(&mut self, patterns: &NodeList<'pr>, array: Reg, base: Option<Reg>, offset: i32, attempt: Attempt) {
        let dst = self.temporary();
        for (pattern, index) in patterns.iter().zip(offset..) {
            self.emit(base.map_or(Insn::LoadInt { dst, value: index }, |a| Insn::AddInt { dst, a, b: index }));
            self.emit(Insn::Index { dst, a: array, b: dst });
            self.pattern(&pattern, attempt.on(dst));
        }
    }

    /// Assigns `array[start, count]` to the variable after a star, if there is one.
    fn capture_slice(
        &mut self,
        splat: Option<Node<'pr>>,
        array: Reg,
        bounds: impl FnOnce(&mut Self, Reg) -> [Argument<'pr, 'pr>; 2],
    ) {
        let Some(target) = splat.and_then(|splat| splat.as_splat_node()?.expression()) else { return };
        let slice = self.temporary();
        let bounds = bounds(self, slice);
        self.send(array, "[]", &bounds, Want::Into(slice));
        self.capture(&target, slice);
    }

    fn array_pattern(&mut self, node: &ArrayPatternNode<'pr>, attempt: Attempt) {
        let (before, after) = (node.requireds().len(), node.posts().len());
        let (array, length) = self.deconstruct(node.constant(), before + after, node.rest().is_some(), attempt);
        self.elements(&node.requireds(), array, None, 0, attempt);
        self.capture_slice(node.rest(), array, |this, count| {
            this.emit(Insn::SubInt { dst: count, a: length, b: (before + after) as i32 });
            [Argument::Int(before as i32), count.into()]
        });
        self.elements(&node.posts(), array, Some(length), -(after as i32), attempt);
    }

    fn find_pattern(&mut self, node: &FindPatternNode<'pr>, attempt: Attempt) {
        let count = node.requireds().len();
        let (array, length) = self.deconstruct(node.constant(), count, true, attempt);
        let [start, last, test] = [(); 3].map(|()| self.temporary());
        let [top, next, found] = [(); 3].map(|()| self.label());
        self.emit(Insn::LoadInt { dst: start, value: 0 });
        self.emit(Insn::SubInt { dst: last, a: length, b: count as i32 });
        self.loop_header(top);
        self.emit(Insn::Le { dst: test, a: start, b: last });
        self.require(test, true, attempt, "find", &[array.into()]);
        self.elements(&node.requireds(), array, Some(start), 0, Attempt { failed: next, evidence: None, ..attempt });
        self.jump(found);
        self.bind(next);
        self.emit(Insn::AddInt { dst: start, a: start, b: 1 });
        self.jump(top);
        self.bind(found);
        self.capture_slice(Some(node.left().as_node()), array, |_, _| [Argument::Int(0), start.into()]);
        self.capture_slice(Some(node.right().as_node()), array, |this, end| {
            this.emit(Insn::AddInt { dst: end, a: start, b: count as i32 });
            [end.into(), length.into()]
        });
    }

    fn hash_pattern(&mut self, node: &HashPatternNode<'pr>, attempt: Attempt) {
        node.constant().iter().for_each(|constant| self.value_pattern(constant, attempt));
        let pairs = node.elements().iter().filter_map(|element| element.as_assoc_node());
        let pairs: Vec<(Name, Node)> =
            pairs.filter_map(|pair| Some((self.symbol_name(&pair.key().as_symbol_node()?), pair.value()))).collect();
        let rest = node.rest().and_then(|rest| rest.as_assoc_splat_node()?.value());
        let closed = node.rest().map_or(pairs.is_empty(), |rest| rest.as_no_keywords_parameter_node().is_some());

        let (hash, item) = (self.temporary(), self.temporary());
        if pairs.is_empty() || rest.is_some() {
            self.nil(Want::Into(item));
        } else {
            let mark = self.mark();
            for &(key, _) in &pairs {
                let dst = self.temporary();
                self.symbol(key, Want::Into(dst));
            }
            self.emit(Insn::NewArray { dst: item, items: self.temporaries_from(item.plus(1)) });
            self.release(mark);
        }
        self.convert(attempt.value, "deconstruct_keys", &[item.into()], Builtin::Hash, hash);
        let method = self.name("deconstruct_keys");
        self.require(hash, true, attempt, "missing_method", &[attempt.value.into(), method.into()]);

        let consumes = rest.is_some() || (closed && !pairs.is_empty());
        if consumes {
            self.send(hash, "dup", &[], Want::Into(hash));
        }
        for &(key, ref pattern) in &pairs {
            self.send(hash, "key?", &[key.into()], Want::Into(item));
            self.require(item, true, attempt, "key", &[hash.into(), key.into()]);
            if consumes {
                self.send(hash, "delete", &[key.into()], Want::Into(item));
            } else {
                self.symbol(key, Want::Into(item));
                self.emit(Insn::Index { dst: item, a: hash, b: item });
            }
            self.pattern(pattern, attempt.on(item));
        }
        if let Some(target) = rest {
            self.capture(&target, hash);
        } else if closed {
            self.send(hash, "empty?", &[], Want::Into(item));
            self.require(item, true, attempt, if pairs.is_empty() { "not_empty" } else { "rest" }, &[hash.into()]);
        }
    }
}
