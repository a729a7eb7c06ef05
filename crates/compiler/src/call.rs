//! Method calls, operators, `yield` and `super`, and the calls that the compiler makes up itself.

use crate::{
    Compiler, Want,
    arguments::{Arguments, plain_site},
    assembler::Label,
    expression::is_inert,
    literal::small_integer,
};
use balas_bytecode::*;
use ruby_prism::{CallNode, ForNode, ForwardingSuperNode, Location, Node, SuperNode, YieldNode};

/// An argument of a call that is not in the source.
#[derive(Clone, Copy)]
pub enum Argument<'n, 'pr> {
    Reg(Reg),
    Symbol(Name),
    Int(i32),
    Bool(bool),
    Node(&'n Node<'pr>),
}

impl From<Reg> for Argument<'_, '_> {
    fn from(reg: Reg) -> Self {
        Argument::Reg(reg)
    }
}

impl From<Name> for Argument<'_, '_> {
    fn from(name: Name) -> Self {
        Argument::Symbol(name)
    }
}

/// The instruction for a method that takes one argument, from its destination and operands.
fn operator(name: Name) -> Option<fn(Reg, Reg, Reg) -> Insn> {
    macro_rules! operators {
        ($($name:ident $insn:ident)*) => {
            match name {
                $(Name::$name => Some(|dst, a, b| Insn::$insn { dst, a, b }),)*
                _ => None,
            }
        };
    }
    operators! {
        PLUS Add MINUS Sub STAR Mul SLASH Div PERCENT Mod AMPERSAND And PIPE Or CARET Xor SHL Shl SHR Shr
        LT Lt LE Le GT Gt GE Ge EQ Eq NE Ne INDEX Index
    }
}

pub fn style(ignores_visibility: bool) -> CallStyle {
    if ignores_visibility { CallStyle::Function } else { CallStyle::Public }
}

impl<'pr> Compiler<'_, 'pr> {
    /// Compiles a call. `evaluated` holds its receiver if that has been evaluated already.
    pub fn call(&mut self, call: &CallNode<'pr>, evaluated: Option<Reg>, want: Want) {
        if self.is_core() && self.core_call(call, want) {
            return;
        }
        let name = self.id(call.name());
        let arguments = Arguments::new(call.arguments(), call.block());
        self.move_to(call.message_loc());
        if call.is_attribute_write() && evaluated.is_none() && self.attribute_write(call, name, &arguments, want) {
            return;
        }
        if evaluated.is_none() && !call.is_safe_navigation() && self.operator_call(call, name, &arguments, want) {
            return;
        }

        let window = self.scratch(want);
        let receiver = match (evaluated, call.receiver()) {
            (Some(receiver), _) => receiver,
            (None, None) => Reg::SELF,
            (None, Some(receiver @ Node::StringNode { .. })) if matches!(call.name().as_slice(), b"freeze" | b"-@") => {
                self.compile_unchanged(&receiver, Want::Into(window));
                window
            }
            (None, Some(receiver)) => self.operand(&receiver, arguments.are_inert(), Want::Into(window)),
        };
        let style = if call.is_variable_call() { CallStyle::Bare } else { style(call.is_ignore_visibility()) };
        if let Some(construct) = self.construct("&.", call.location()).filter(|_| call.is_safe_navigation()) {
            self.count_nil_test(construct, receiver);
        }
        self.unless_nil(call.is_safe_navigation().then_some(receiver), want, |this| {
            let site = this.push_arguments(name, style, &arguments);
            this.finish_call(site, window, want, |dst, site| Insn::Call { dst, receiver, window, site });
        });
    }

    /// A call is on the line of its name, not of its receiver.
    pub fn move_to(&mut self, location: Option<Location>) {
        self.line = location.map_or(self.line, |location| location.start_line());
    }

    /// `receiver&.…`: gives nil without running `body` if there is a receiver to test and it is nil.
    pub fn unless_nil(&mut self, receiver: Option<Reg>, want: Want, body: impl FnOnce(&mut Self)) {
        let Some(receiver) = receiver else { return body(self) };
        let (skip, done) = (self.label(), self.label());
        self.jump_if_nil(receiver, skip);
        body(self);
        self.jump(done);
        self.bind(skip);
        self.nil(want);
        self.bind(done);
    }

    fn operator_call(&mut self, call: &CallNode<'pr>, name: Name, arguments: &Arguments<'pr>, want: Want) -> bool {
        match (call.receiver(), arguments.plain()) {
            (Some(receiver), Some([])) if name == Name::NOT => {
                let a = self.operand(&receiver, true, want);
                self.produce(want, |dst| Insn::Not { dst, a });
            }
            (Some(receiver), Some([argument])) if operator(name).is_some() => {
                let a = self.operand(&receiver, is_inert(argument), want);
                self.binary(a, name, argument, want);
            }
            _ => return false,
        }
        true
    }

    /// `a name argument`, where `argument` cannot change `a`.
    pub fn binary(&mut self, a: Reg, name: Name, argument: &Node<'pr>, want: Want) {
        match (name, small_integer(argument), operator(name)) {
            (Name::PLUS, Some(b), _) => self.produce(want, |dst| Insn::AddInt { dst, a, b }),
            (Name::MINUS, Some(b), _) => self.produce(want, |dst| Insn::SubInt { dst, a, b }),
            (_, _, Some(insn)) => {
                let b = self.value(argument);
                self.produce(want, |dst| insn(dst, a, b));
            }
            _ => self.send_as(CallStyle::Public, a, name, &[Argument::Node(argument)], want),
        }
    }

    /// Emits the instruction for `site`, whose arguments are in place after `window`.
    pub fn finish_call(&mut self, site: CallSite, window: Reg, want: Want, insn: impl FnOnce(Reg, SiteId) -> Insn) {
        self.scope.unit.sites.push(site);
        let dst = if let Want::Into(dst) = want { dst } else { window };
        self.emit(insn(dst, SiteId(self.scope.unit.sites.len() as u32 - 1)));
        self.deliver(dst, want);
    }

    pub fn yield_call(&mut self, node: &YieldNode<'pr>, want: Want) {
        if self.home().1.kind != UnitKind::Method {
            self.fail("Invalid yield");
        }
        let window = self.scratch(want);
        let site = self.push_arguments(Name::EMPTY, CallStyle::Function, &Arguments::new(node.arguments(), None));
        self.finish_call(site, window, want, |dst, site| Insn::Yield { dst, window, site });
    }

    pub fn super_call(&mut self, node: &SuperNode<'pr>, want: Want) {
        let window = self.scratch(want);
        let arguments = Arguments::new(node.arguments(), node.block());
        let site = self.push_arguments(Name::EMPTY, CallStyle::Function, &arguments);
        self.finish_super(site, window, want);
    }

    pub fn bare_super(&mut self, node: &ForwardingSuperNode<'pr>, want: Want) {
        let window = self.scratch(want);
        let mut site = self.push_own_parameters();
        if let Some(block) = node.block() {
            site.block = self.push_block(&block.as_node());
        }
        self.finish_super(site, window, want);
    }

    fn finish_super(&mut self, mut site: CallSite, window: Reg, want: Want) {
        if site.block == SiteBlock::None {
            site.block = SiteBlock::Passed;
            let dst = self.temporary();
            self.emit(Insn::GetBlock { dst });
        }
        self.finish_call(site, window, want, |dst, site| Insn::Super { dst, window, site });
    }

    pub fn for_loop(&mut self, node: &ForNode<'pr>, want: Want) {
        let window = self.scratch(want);
        let receiver = self.operand(&node.collection(), true, Want::Into(window));
        let mut site = plain_site(Name::EACH, CallStyle::Public, 0);
        site.block = SiteBlock::Literal(self.for_body(node));
        self.finish_call(site, window, want, |dst, site| Insn::Call { dst, receiver, window, site });
    }

    /// Calls a singleton method of `Runtime`.
    pub fn runtime(&mut self, name: &str, arguments: &[Argument<'_, 'pr>], want: Want) {
        let site = plain_site(self.name(name), CallStyle::Public, arguments.len());
        self.runtime_site(site, arguments, want);
    }

    pub fn runtime_site(&mut self, site: CallSite, arguments: &[Argument<'_, 'pr>], want: Want) {
        let (mark, window) = (self.mark(), self.temporary());
        self.push_made_up(arguments);
        self.emit(Insn::LoadBuiltin { dst: window, class: Builtin::Runtime });
        self.finish_call(site, window, want, |dst, site| Insn::Call { dst, receiver: window, window, site });
        self.release(mark);
    }

    /// Jumps if the truth of what a method of `Runtime` returns is `when`.
    pub fn runtime_test(&mut self, name: &str, arguments: &[Argument<'_, 'pr>], when: bool, to: Label) {
        let (mark, test) = (self.mark(), self.temporary());
        self.runtime(name, arguments, Want::Into(test));
        self.jump_when(test, when, to);
        self.release(mark);
    }

    pub fn send(&mut self, receiver: Reg, name: &str, arguments: &[Argument<'_, 'pr>], want: Want) {
        let name = self.name(name);
        self.send_as(CallStyle::Public, receiver, name, arguments, want);
    }

    pub fn send_as(
        &mut self,
        style: CallStyle,
        receiver: Reg,
        name: Name,
        arguments: &[Argument<'_, 'pr>],
        want: Want,
    ) {
        self.send_site(plain_site(name, style, arguments.len()), receiver, arguments, want);
    }

    pub fn send_site(&mut self, site: CallSite, receiver: Reg, arguments: &[Argument<'_, 'pr>], want: Want) {
        let (mark, window) = (self.mark(), self.temporary());
        self.push_made_up(arguments);
        self.finish_call(site, window, want, |dst, site| Insn::Call { dst, receiver, window, site });
        self.release(mark);
    }

    fn push_made_up(&mut self, arguments: &[Argument<'_, 'pr>]) {
        for &argument in arguments {
            let dst = self.temporary();
            self.load_argument(argument, dst);
        }
    }

    pub fn load_argument(&mut self, argument: Argument<'_, 'pr>, dst: Reg) {
        match argument {
            Argument::Reg(src) => self.copy(dst, src),
            Argument::Symbol(name) => self.emit(Insn::LoadSymbol { dst, name }),
            Argument::Int(value) => self.emit(Insn::LoadInt { dst, value }),
            Argument::Bool(value) => self.emit(Insn::LoadBool { dst, value }),
            Argument::Node(node) => self.compile(node, Want::Into(dst)),
        }
    }
}
