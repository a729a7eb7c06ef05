//! The graph's blocks, frame, exits and calls in Cranelift's terms.

use super::{Addresses, signature};
use crate::graph::{self, End, Graph, Op, Ssa, Ty};
use crate::layout::{Layout, word};
use crate::site::{SiteId, SiteKind, SnapshotId};
use crate::{deopt, runtime};
use balas_vm::exec::stack::Running;
use balas_vm::{Map, Outcome, Vm};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::*;
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, Switch};
use std::mem::offset_of;

pub const FLAGS: MemFlagsData = MemFlagsData::trusted();
const RUNNING: usize = offset_of!(Vm, running);
const LINK: usize = RUNNING + offset_of!(Running, link);

pub struct Lowering<'a, 'f> {
    pub out: &'a mut FunctionBuilder<'f>,
    pub graph: &'a Graph,
    pub layout: &'a Layout,
    pub addresses: Addresses,
    convention: CallConv,
    area: StackSlot,
    pub parameters: Vec<Value>,
    pub values: Vec<Option<Value>>,
    pub overflows: Map<Ssa, Value>,
    blocks: Vec<Block>,
    exits: Vec<(SiteId, Block)>,
    /// Takes the result of a call after which the frame cannot go on.
    after_call: Option<Block>,
    signatures: Map<(CallConv, usize), SigRef>,
}

fn machine_type(ty: Ty) -> Type {
    match ty {
        Ty::Float => F64,
        Ty::Bool => I8,
        _ => I64,
    }
}

pub fn lower(out: &mut FunctionBuilder, convention: CallConv, graph: &Graph, layout: &Layout, addresses: Addresses) {
    let entry = out.create_block();
    out.append_block_params_for_function_params(entry);
    out.switch_to_block(entry);
    let area = out.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, layout.words * 8, 3));
    let (parameters, blocks) =
        (out.block_params(entry).to_vec(), graph.blocks.iter().map(|_| out.create_block()).collect());
    let (values, overflows, exits, signatures) =
        (vec![None; graph.nodes.len()], Map::default(), Vec::new(), Map::default());
    let mut lowering = Lowering {
        out,
        graph,
        layout,
        addresses,
        convention,
        area,
        parameters,
        values,
        overflows,
        blocks,
        exits,
        after_call: None,
        signatures,
    };
    lowering.prologue();
    for (block, &own) in graph.blocks.iter().zip(&lowering.blocks.clone()) {
        for &phi in block.phis.iter().filter(|phi| layout.live[phi.0 as usize]) {
            lowering.values[phi.0 as usize] = Some(lowering.out.append_block_param(own, machine_type(graph[phi].ty)));
        }
    }
    graph.blocks.iter().enumerate().for_each(|(index, block)| lowering.block(index, block));
    lowering.finish_exits();
}

impl Lowering<'_, '_> {
    pub fn int(&mut self, value: impl TryInto<i64>) -> Value {
        self.out.ins().iconst(I64, value.try_into().unwrap_or_default())
    }

    pub fn get(&mut self, ssa: Ssa) -> Value {
        match (self.graph[ssa].op, self.graph[ssa].ty) {
            (Op::Const(bits), Ty::Float) => self.out.ins().f64const(f64::from_bits(bits)),
            (Op::Const(bits), _) => self.int(bits as i64),
            _ => self.values[ssa.0 as usize].expect("a value is made before it is used"),
        }
    }

    pub fn word_address(&mut self, word: u32) -> Value {
        self.out.ins().stack_addr(I64, self.area, word as i32 * 8)
    }

    pub fn store_word(&mut self, word: u32, value: Value) {
        let address = self.word_address(word);
        self.out.ins().store(FLAGS, value, address, 0);
    }

    pub fn load_word(&mut self, word: u32) -> Value {
        let address = self.word_address(word);
        self.out.ins().load(I64, FLAGS, address, 0)
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.out.create_block();
        self.out.set_cold_block(block);
        block
    }

    /// Goes to `other` if `test` is `jumps_when`, and otherwise carries on in a new block.
    pub fn divert(&mut self, test: Value, jumps_when: bool, other: Block, arguments: &[Value]) {
        let (next, arguments): (_, Vec<BlockArg>) =
            (self.out.create_block(), arguments.iter().map(|&value| value.into()).collect());
        if jumps_when {
            self.out.ins().brif(test, other, &arguments, next, &[]);
        } else {
            self.out.ins().brif(test, next, &[], other, &arguments);
        }
        self.out.switch_to_block(next);
    }

    fn call_with(&mut self, convention: CallConv, function: Value, arguments: &[Value]) -> Inst {
        let wanted =
            || self.out.import_signature(signature(convention, arguments.len(), convention != CallConv::PreserveAll));
        let callee = *self.signatures.entry((convention, arguments.len())).or_insert_with(wanted);
        self.out.ins().call_indirect(callee, function, arguments)
    }

    pub fn call(&mut self, function: usize, arguments: &[Value]) -> Value {
        let function = self.int(function);
        let call = self.call_with(self.convention, function, arguments);
        self.out.inst_results(call)[0]
    }

    pub fn call_on_floats(&mut self, function: usize, arguments: &[Value]) -> Value {
        let mut floats = signature(self.convention, arguments.len(), true);
        floats.params.iter_mut().chain(&mut floats.returns).for_each(|parameter| parameter.value_type = F64);
        let (callee, function) = (self.out.import_signature(floats), self.int(function));
        let call = self.out.ins().call_indirect(callee, function, arguments);
        self.out.inst_results(call)[0]
    }

    /// Calls `function(vm, a, b)` from a slow path.
    pub fn call_preserving(&mut self, function: usize, a: Value, b: Value) {
        let (wrapper, function) = (self.int(self.addresses.preserving_call), self.int(function));
        self.call_with(CallConv::PreserveAll, wrapper, &[function, a, b]);
    }

    fn prologue(&mut self) {
        if self.layout.makes_calls || self.layout.allocates {
            // This is also what keeps the code alive while it runs.
            let machine = self.int(self.addresses.machine);
            self.store_word(word::MACHINE, machine);
        }
        if self.layout.makes_calls {
            let (vm, area) = (self.int(self.addresses.vm), self.word_address(0));
            if !self.addresses.at_loop {
                let limit = self.out.ins().load(I64, FLAGS, vm, (RUNNING + offset_of!(Running, native_limit)) as i32);
                let (too_deep, overflow, next) = (
                    self.out.ins().icmp(IntCC::UnsignedLessThan, area, limit),
                    self.cold_block(),
                    self.out.create_block(),
                );
                self.out.ins().brif(too_deep, overflow, &[], next, &[]);
                self.out.switch_to_block(overflow);
                let outcome = self.call(runtime::stack_overflow as *const () as usize, &[vm]);
                self.out.ins().return_(&[outcome]);
                self.out.switch_to_block(next);
            }
            let previous = self.out.ins().load(I64, FLAGS, vm, LINK as i32);
            self.store_word(word::PREVIOUS, previous);
            self.leave_site();
            self.out.ins().store(FLAGS, area, vm, LINK as i32);
        }
        self.out.ins().jump(self.blocks[0], &[]);
    }

    fn block(&mut self, index: usize, block: &graph::Block) {
        self.out.switch_to_block(self.blocks[index]);
        for &ssa in block.phis.iter().chain(&block.nodes).filter(|ssa| self.layout.live[ssa.0 as usize]) {
            self.graph[ssa].op.site().inspect(|site| self.out.set_srcloc(SourceLoc::new(site.0)));
            if self.graph[ssa].op != Op::Phi {
                self.values[ssa.0 as usize] = self.node(ssa);
            }
            if let Some((home, value)) = self.layout.homes[ssa.0 as usize].zip(self.values[ssa.0 as usize]) {
                self.store_word(home, value);
            }
        }
        let target = |this: &Self, block: graph::BlockId| this.blocks[block.0 as usize];
        match block.end {
            End::Jump { to, edge } => {
                let phis = self.graph.blocks[to.0 as usize].phis.iter().filter(|phi| self.layout.live[phi.0 as usize]);
                let arguments: Vec<BlockArg> = phis.map(|&phi| self.get(self.graph[phi].inputs[edge]).into()).collect();
                let to = target(self, to);
                self.out.ins().jump(to, &arguments);
            }
            End::Branch { test, yes, no } => {
                let (test, yes, no) = (self.get(test), target(self, yes), target(self, no));
                self.out.ins().brif(test, yes, &[], no, &[]);
            }
            End::Switch { key, ref cases, otherwise } => {
                let (key, otherwise, mut switch) = (self.get(key), target(self, otherwise), Switch::new());
                cases.iter().for_each(|&(case, block)| switch.set_entry(case.into(), target(self, block)));
                switch.emit(self.out, key, otherwise);
            }
            End::Return(value) => {
                if self.layout.makes_calls {
                    let (vm, previous) = (self.int(self.addresses.vm), self.load_word(word::PREVIOUS));
                    self.out.ins().store(FLAGS, previous, vm, LINK as i32);
                }
                let value = self.get(value);
                self.out.ins().return_(&[value]);
            }
            End::Exit(site) => {
                self.out.set_cold_block(self.blocks[index]);
                let exit = self.exit(site);
                self.out.ins().jump(exit, &[]);
            }
            End::Open => _ = self.out.ins().trap(TrapCode::unwrap_user(1)),
        }
    }

    /// The block to go to for an exit.
    pub fn exit(&mut self, site: SiteId) -> Block {
        let stub = self.cold_block();
        self.exits.push((site, stub));
        stub
    }

    /// A call after which anything may have happened.
    pub fn call_out(&mut self, site: SiteId, function: Value, arguments: &[Value]) -> Value {
        let number = self.int(site.0 as usize + word::FIRST_SITE);
        self.store_word(word::SITE, number);
        let call = self.call_with(self.convention, function, arguments);
        let result = self.out.inst_results(call)[0];
        let after_call = self.after_call.unwrap_or_else(|| self.cold_block());
        self.after_call = Some(after_call);
        let unwinds = self.out.ins().icmp_imm_s(IntCC::Equal, result, Outcome::UNWIND.0 as i64);
        if let SiteKind::Call { catches: true, .. } = self.graph.sites[site.0 as usize].kind {
            // A jump is no exception, and is left to the interpreter.
            let (thrown, next) = (self.out.create_block(), self.out.create_block());
            self.out.ins().brif(unwinds, thrown, &[], next, &[]);
            self.out.switch_to_block(thrown);
            let address = self.int(self.addresses.unwinding);
            let object = self.out.ins().load(I64, FLAGS, address, 0);
            let shape = self.out.ins().uload32(FLAGS, object, balas_vm::Header::SHAPE as i32);
            let is_jump = self.out.ins().icmp_imm_s(IntCC::Equal, shape, i64::from(balas_vm::ShapeId::HIDDEN.0));
            self.out.ins().brif(is_jump, after_call, &[result.into()], next, &[]);
            self.out.switch_to_block(next);
        } else {
            self.divert(unwinds, true, after_call, &[result]);
        }
        let machine = self.load_word(word::MACHINE);
        let disturbed = self.out.ins().band_imm_s(machine, word::DISTURBED as i64);
        self.divert(disturbed, true, after_call, &[result]);
        self.leave_site();
        result
    }

    fn leave_site(&mut self) {
        if self.addresses.profiled {
            let none = self.int(word::NO_SITE);
            self.store_word(word::SITE, none);
        }
    }

    fn finish_exits(&mut self) {
        let shared = self.cold_block();
        // Each exit passes its number to the block that stores what its snapshot needs.
        let mut stores: Vec<(SnapshotId, Block)> = Vec::new();
        for (site, stub) in std::mem::take(&mut self.exits) {
            let snapshot = self.graph.sites[site.0 as usize].snapshot;
            let block = match stores.iter().rfind(|store| store.0 == snapshot) {
                Some(store) => store.1,
                None if self.graph.snapshots[snapshot.0 as usize].spilled.is_empty() => shared,
                None => {
                    stores.push((snapshot, self.cold_block()));
                    stores[stores.len() - 1].1
                }
            };
            self.out.switch_to_block(stub);
            let number = self.int(site.0);
            self.out.ins().jump(block, &[number.into()]);
        }
        for (snapshot, block) in stores {
            let number = self.out.append_block_param(block, I64);
            self.out.switch_to_block(block);
            for (word, &ssa) in (self.layout.spills..).zip(&self.graph.snapshots[snapshot.0 as usize].spilled) {
                let value = self.get(ssa);
                self.store_word(word, value);
            }
            self.out.ins().jump(shared, &[number.into()]);
        }
        for (block, function) in [(Some(shared), deopt::exit as *const ()), (self.after_call, deopt::after_call as _)] {
            let Some(block) = block else { continue };
            let given = self.out.append_block_param(block, I64);
            self.out.switch_to_block(block);
            let arguments =
                [self.int(self.addresses.vm), self.int(self.addresses.machine), self.word_address(0), given];
            let outcome = self.call(function as usize, &arguments);
            self.out.ins().return_(&[outcome]);
        }
    }
}
