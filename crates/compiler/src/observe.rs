//! What tracers and coverage see: where statements start, and the counters of lines, branches and methods.

use crate::call::Argument;
use crate::expression::is_inert;
use crate::{Compiler, Want};
use balas_bytecode::{Extent, Probe};
use ruby_prism::{Location, Node};

/// A keyword and the source that it stands for.
pub type Part = (&'static str, Extent);

impl<'pr> Compiler<'_, 'pr> {
    /// Notes that `node` is a statement, unless it does nothing itself or shares a line with the last.
    pub fn statement_starts(&mut self, node: &Node<'pr>, want: Want) {
        if self.is_core() || matches!(node, Node::BeginNode { .. }) || want == Want::Nothing && is_inert(node) {
            return;
        }
        let line = node.location().start_line();
        if self.scope.statement_line.replace(line) != Some(line) {
            self.scope.code.statement(line, false);
            if self.probing.is_some_and(|probing| probing.lines) {
                self.count(Probe::Line(line));
            }
        }
    }

    /// `None` unless branches are counted.
    pub fn construct(&self, keyword: &'static str, location: Location) -> Option<Part> {
        self.probing.filter(|probing| probing.branches).map(|_| (keyword, extent(&location)))
    }

    /// Counts a way through `construct`. One with no source of its own stands for the whole.
    pub fn way_taken(
        &mut self,
        construct: Option<Part>,
        keyword: &'static str,
        location: impl FnOnce() -> Option<Location<'pr>>,
    ) {
        if let Some(construct) = construct {
            self.count(Probe::Branch { construct, way: (keyword, location().as_ref().map_or(construct.1, extent)) });
        }
    }

    /// Counts the two ways through `receiver&.name`.
    pub fn count_nil_test(&mut self, construct: Part, receiver: balas_bytecode::Reg) {
        let (is_nil, done) = (self.label(), self.label());
        self.jump_if_nil(receiver, is_nil);
        for (keyword, next) in [("then", is_nil), ("else", done)] {
            self.way_taken(Some(construct), keyword, || None);
            self.jump(done);
            self.bind(next);
        }
    }

    pub fn body_entered(&mut self, location: Location) {
        if self.probing.is_some_and(|probing| probing.methods) {
            self.count(Probe::Method(extent(&location)));
        }
    }

    fn count(&mut self, probe: Probe) {
        let counter = self.probing.map_or(0, |probing| probing.first) + self.probes.len() as u32;
        self.probes.push(probe);
        self.runtime("count_run", &[Argument::Int(counter as i32)], Want::Nothing);
    }
}

fn extent(location: &Location) -> Extent {
    [location.start_line(), location.start_column() as i32, location.end_line(), location.end_column() as i32]
}
