//! From a graph to machine code. Only this module knows that Cranelift does it.

mod lower;
mod values;

use crate::graph::Graph;
use crate::layout::Layout;
use crate::site::SiteId;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, types::I64};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, control::ControlPlane};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

/// The addresses that every piece of code for one VM needs.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub vm: usize,
    pub machine: usize,
    /// Of what is being thrown.
    pub unwinding: usize,
    /// See [`Backend::preserving_call`].
    pub preserving_call: usize,
    /// Whether the code takes over a running frame.
    pub at_loop: bool,
    /// Whether the frame says when it is in no call.
    pub profiled: bool,
}

pub struct Assembled {
    pub bytes: Vec<u8>,
    /// From each of these offsets on, the nearest site.
    pub sites: Vec<(u32, SiteId)>,
}

pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
    frontend: FunctionBuilderContext,
}

fn signature(convention: CallConv, parameters: usize, returns: bool) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params = vec![AbiParam::new(I64); parameters];
    signature.returns.extend(returns.then(|| AbiParam::new(I64)));
    signature
}

impl Backend {
    /// `None` on a processor that Cranelift does not know.
    pub fn new() -> Option<Backend> {
        let mut flags = settings::builder();
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        // The builder has already removed repeated loads, and knows better what a call may change.
        let choices = [
            ("opt_level", "speed"),
            ("enable_verifier", verifies),
            ("enable_alias_analysis", "false"),
            ("unwind_info", "false"),
        ];
        choices.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        Some(Backend { isa, context: Context::new(), frontend: FunctionBuilderContext::new() })
    }

    fn assemble(&mut self, signature: Signature, body: impl FnOnce(&mut FunctionBuilder)) -> Result<Assembled, String> {
        self.context.clear();
        self.context.func.signature = signature;
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.frontend);
        body(&mut builder);
        builder.seal_all_blocks();
        builder.finalize(self.isa.frontend_config());
        let code = self
            .context
            .compile(&*self.isa, &mut ControlPlane::default())
            .map_err(|error| format!("{:?}", error.inner))?;
        if !code.buffer.relocs().is_empty() {
            return Err("the processor lacks an instruction".into());
        }
        let located = code.buffer.get_srclocs_sorted().iter().map(|range| (range.start, range.loc.as_abs()));
        let mut sites: Vec<_> =
            located.filter(|(_, loc)| !loc.is_default()).map(|(start, loc)| (start, SiteId(loc.bits()))).collect();
        sites.dedup_by_key(|entry| entry.1);
        Ok(Assembled { bytes: code.code_buffer().to_vec(), sites })
    }

    /// The code of an [`Entry`](balas_vm::tier::Entry). It runs at any address.
    pub fn compile(&mut self, graph: &Graph, layout: &Layout, addresses: Addresses) -> Result<Assembled, String> {
        let convention = self.isa.default_call_conv();
        self.assemble(signature(convention, 6, true), |builder| {
            lower::lower(builder, convention, graph, layout, addresses)
        })
    }

    /// The code of `fn(function, a, b)`, which calls `function(vm, a, b)` and changes no register.
    /// Slow paths go through it, so that they cost the fast paths around them nothing.
    pub fn preserving_call(&mut self, vm: usize) -> Result<Assembled, String> {
        let convention = self.isa.default_call_conv();
        self.assemble(signature(CallConv::PreserveAll, 3, false), |builder| {
            let entry = builder.create_block();
            builder.append_block_params_for_function_params(entry);
            builder.switch_to_block(entry);
            let (given, callee) =
                (builder.block_params(entry).to_vec(), builder.import_signature(signature(convention, 3, false)));
            let vm = builder.ins().iconst(I64, vm as i64);
            builder.ins().call_indirect(callee, given[0], &[vm, given[1], given[2]]);
            builder.ins().return_(&[]);
        })
    }
}
