//! Plain, operator and multiple assignment.

use crate::{
    Compiler, Want, arguments::Arguments, call::style, collection::is_splat, expression::is_inert, place::Place,
    scope::Variable, sharing::Sharing,
};
use balas_bytecode::{CallStyle, Insn, Name, Reg};
use ruby_prism::{CallNode, MatchWriteNode, MultiWriteNode, Node};

/// What goes before the `=`.
#[derive(Clone, Copy)]
enum Operator {
    Plain,
    And,
    Or,
    Method(Name),
}

/// What goes after the `=`.
#[derive(Clone, Copy)]
struct Assigned<'n, 'pr> {
    node: &'n Node<'pr>,
    /// How a `shareable_constant_value` comment treats it, and the constant that it is for.
    shared: Option<(Sharing, Name)>,
}

/// The place, operator and value of `$node`. Prism has four nodes for each kind of place, and they
/// share their accessors but no trait.
macro_rules! assignments {
    (
        $this:ident, $node:ident,
        $([$($plain:ident)?, $and:ident, $or:ident, $method:ident] |$write:ident| $place:expr;)*
    ) => {
        $(
            $(if let Some($write) = $node.$plain() { Some(($place, Operator::Plain, $write.value())) } else)?
            if let Some($write) = $node.$and() { Some(($place, Operator::And, $write.value())) }
            else if let Some($write) = $node.$or() { Some(($place, Operator::Or, $write.value())) }
            else if let Some($write) = $node.$method() {
                Some(($place, Operator::Method($this.id($write.binary_operator())), $write.value()))
            } else
        )* { None }
    };
}

pub fn is_assignment(node: &Node) -> bool {
    macro_rules! any_of {
        ($($kind:ident)*) => { matches!(node, $(Node::$kind { .. })|*) };
    }
    any_of! {
        LocalVariableWriteNode LocalVariableAndWriteNode LocalVariableOrWriteNode LocalVariableOperatorWriteNode
        InstanceVariableWriteNode InstanceVariableAndWriteNode InstanceVariableOrWriteNode
        InstanceVariableOperatorWriteNode GlobalVariableWriteNode GlobalVariableAndWriteNode GlobalVariableOrWriteNode
        GlobalVariableOperatorWriteNode ClassVariableWriteNode ClassVariableAndWriteNode ClassVariableOrWriteNode
        ClassVariableOperatorWriteNode ConstantWriteNode ConstantAndWriteNode ConstantOrWriteNode
        ConstantOperatorWriteNode ConstantPathWriteNode ConstantPathAndWriteNode ConstantPathOrWriteNode
        ConstantPathOperatorWriteNode IndexAndWriteNode IndexOrWriteNode IndexOperatorWriteNode CallAndWriteNode
        CallOrWriteNode CallOperatorWriteNode MultiWriteNode
    }
}

impl<'pr> Compiler<'_, 'pr> {
    /// Compiles `node` if it is an assignment.
    pub fn assignment(&mut self, node: &Node<'pr>, want: Want) -> bool {
        if let Some(multiple) = node.as_multi_write_node() {
            self.multiple_assignment(&multiple, want);
            return true;
        }
        let sharing = self.sharing.take();
        let parts = assignments! { self, node,
            [
                as_local_variable_write_node, as_local_variable_and_write_node, as_local_variable_or_write_node,
                as_local_variable_operator_write_node
            ] |write| Place::Local(self.local(write.name(), write.depth()));
            [
                as_instance_variable_write_node, as_instance_variable_and_write_node,
                as_instance_variable_or_write_node, as_instance_variable_operator_write_node
            ] |write| Place::Field(self.field(write.name()));
            [
                as_global_variable_write_node, as_global_variable_and_write_node, as_global_variable_or_write_node,
                as_global_variable_operator_write_node
            ] |write| Place::Global(self.id(write.name()));
            [
                as_class_variable_write_node, as_class_variable_and_write_node, as_class_variable_or_write_node,
                as_class_variable_operator_write_node
            ] |write| Place::ClassVariable(self.id(write.name()));
            [
                as_constant_write_node, as_constant_and_write_node, as_constant_or_write_node,
                as_constant_operator_write_node
            ] |write| Place::Constant(self.id(write.name()));
            [
                as_constant_path_write_node, as_constant_path_and_write_node, as_constant_path_or_write_node,
                as_constant_path_operator_write_node
            ] |write| self.path_place(&write.target());
            [, as_index_and_write_node, as_index_or_write_node, as_index_operator_write_node]
                |write| self.indexed_place(write.receiver(), write.arguments());
            [, as_call_and_write_node, as_call_or_write_node, as_call_operator_write_node] |write| {
                self.move_to(write.message_loc());
                Place::Attribute {
                    receiver: self.kept_receiver(write.receiver()),
                    reader: self.id(write.read_name()),
                    writer: self.id(write.write_name()),
                    style: style(write.is_ignore_visibility()),
                    safe: write.is_safe_navigation(),
                }
            };
        };
        let Some((place, operator, value)) = parts else { return false };
        let shared = sharing.zip(place.constant_name());
        self.assign(place, operator, Assigned { node: &value, shared }, want);
        true
    }

    fn kept_receiver(&mut self, receiver: Option<Node<'pr>>) -> Reg {
        receiver.map_or(Reg::SELF, |receiver| self.operand(&receiver, false, Want::Nothing))
    }

    /// Compiles `a.b = c` or `a[b] = c`, unless an ordinary call does as well.
    pub fn attribute_write(
        &mut self,
        call: &CallNode<'pr>,
        name: Name,
        arguments: &Arguments<'pr>,
        want: Want,
    ) -> bool {
        let Some((value, indices)) = arguments.positional.split_last() else { return false };
        let safe = call.is_safe_navigation();
        let place = if name == Name::SET_INDEX && !safe {
            self.index_place(call.receiver(), indices, is_inert(value))
        } else if want != Want::Nothing && indices.is_empty() {
            let (receiver, style) = (self.kept_receiver(call.receiver()), style(call.is_ignore_visibility()));
            Place::Attribute { receiver, reader: Name::EMPTY, writer: name, style, safe }
        } else {
            return false;
        };
        self.assign(place, Operator::Plain, Assigned { node: value, shared: None }, want);
        true
    }

    fn assign(&mut self, mut place: Place, operator: Operator, value: Assigned<'_, 'pr>, want: Want) {
        let tested = match &mut place {
            Place::Attribute { receiver, safe, .. } => std::mem::take(safe).then_some(*receiver),
            _ => None,
        };
        self.unless_nil(tested, want, |this| match (operator, &place) {
            (Operator::Plain, _) if value.shared.is_some() => {
                let src = this.temporary();
                this.assigned(value, src);
                this.store(&place, src);
                this.deliver(src, want);
            }
            (Operator::Plain, _) => this.store_node(&place, value.node, want),
            (Operator::And, _) => this.assign_unless(&place, false, value, want),
            (Operator::Or, _) => this.assign_unless(&place, true, value, want),
            (Operator::Method(name), &Place::Local(Variable { depth: 0, reg })) => {
                let old = if is_inert(value.node) { reg } else { this.temporary() };
                this.copy(old, reg);
                this.binary(old, name, value.node, Want::Into(reg));
                this.deliver(reg, want);
            }
            (Operator::Method(name), _) => {
                let result = this.temporary();
                this.load(&place, Want::Into(result));
                if value.shared.is_some() {
                    let operand = this.temporary();
                    this.assigned(value, operand);
                    this.send_as(CallStyle::Public, result, name, &[operand.into()], Want::Into(result));
                } else {
                    this.binary(result, name, value.node, Want::Into(result));
                }
                this.store(&place, result);
                this.deliver(result, want);
            }
        });
    }

    fn assigned(&mut self, value: Assigned<'_, 'pr>, dst: Reg) {
        match value.shared {
            Some((sharing, constant)) => self.shared(sharing, constant, value.node, dst),
            None => self.compile(value.node, Want::Into(dst)),
        }
    }

    fn store_node(&mut self, place: &Place, value: &Node<'pr>, want: Want) {
        let src = if let Place::Local(Variable { depth: 0, reg }) = *place {
            self.compile(value, Want::Into(reg));
            reg
        } else {
            let runs_no_code = matches!(place, Place::Local(_) | Place::Field(_));
            let src = self.operand(value, want == Want::Nothing || runs_no_code, Want::Nothing);
            self.store(place, src);
            src
        };
        self.deliver(src, want);
    }

    /// `||=` keeps a value whose truth is true, and `&&=` one whose truth is false.
    fn assign_unless(&mut self, place: &Place, keeps: bool, value: Assigned<'_, 'pr>, want: Want) {
        let (assign, done) = (self.label(), self.label());
        if keeps && !matches!(place, Place::Field(_)) {
            self.jump_unless_set(place, assign);
        }
        let result = if let Place::Local(Variable { depth: 0, reg }) = *place { reg } else { self.temporary() };
        self.load(place, Want::Into(result));
        self.jump_when(result, keeps, done);
        self.bind(assign);
        self.assigned(value, result);
        self.store(place, result);
        self.bind(done);
        self.deliver(result, want);
    }

    fn multiple_assignment(&mut self, node: &MultiWriteNode<'pr>, want: Want) {
        let group = self.group(&node.lefts(), node.rest(), &node.rights());
        let value = node.value();
        if let Some(array) = value.as_array_node()
            && let elements = array.elements().iter().collect::<Vec<_>>()
            && (want, group.rest, elements.len()) == (Want::Nothing, None, group.places.len())
            && !elements.iter().any(is_splat)
        {
            let values = self.push_all(&elements);
            return self.store_each(&group.places, values);
        }
        let src = self.operand(&value, want == Want::Nothing, Want::Nothing);
        self.store(&Place::Group(group), src);
        self.deliver(src, want);
    }

    /// `/(?<name>…)/ =~ text` assigns each named group to a local.
    pub fn match_write(&mut self, node: &MatchWriteNode<'pr>, want: Want) {
        let result = self.push(&node.call().as_node());
        let (found, capture, name) = (self.temporary(), self.temporary(), self.name("$~"));
        self.emit(Insn::GetGlobal { dst: found, name });
        for target in node.targets().iter().filter_map(|target| target.as_local_variable_target_node()) {
            let name = self.id(target.name());
            self.unless_nil(Some(found), Want::Into(capture), |this| {
                this.send(found, "[]", &[name.into()], Want::Into(capture));
            });
            let variable = self.variable(name, target.depth());
            self.write(variable, capture);
        }
        self.deliver(result, want);
    }
}
