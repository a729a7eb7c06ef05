//! Checks what the interpreter and the JIT take on trust, for every Ruby file in this repository.
//!
//! `BALAS_CORPUS` names another folder to check in its place.

use balas_bytecode::{image::ImageWriter, *};
use std::{env, fs, path::Path, path::PathBuf};

fn compile(source: &[u8], file: &str) -> Result<Compiled, String> {
    let request = CompileRequest {
        source,
        kind: UnitKind::File,
        file: file.as_bytes(),
        first_line: 1,
        encoding: "UTF-8",
        scopes: &[],
        locate_literals: false,
        frozen_string_literal: None,
        switches: "",
    };
    balas_compiler::compile(&request, None, &mut ImageWriter::default())
        .map_err(|error| String::from_utf8_lossy(&error.message).into_owned())
}

fn successors(unit: &Unit, pc: usize) -> Vec<usize> {
    let insn = unit.insns[pc];
    let mut next = Vec::from_iter((!matches!(insn.flow(), Flow::Jumps | Flow::Leaves)).then_some(pc + 1));
    insn.operands(|operand| match operand {
        Operand::Offset(to) if insn.flow() != Flow::Pure => next.push(to.from(pc)),
        Operand::SwitchId(id) => {
            let table = &unit.switches[id.index()];
            next.extend(table.cases.iter().map(|case| case.1).chain([table.otherwise]).map(|to| to.from(pc)));
        }
        _ => {}
    });
    next
}

/// Which registers hold a value after `insn`, given those that did before it. Fails on reading another.
fn step(unit: &Unit, insn: Insn, mut live: Vec<bool>) -> Result<Vec<bool>, String> {
    let (mut reads, mut writes, mut window) = (Vec::new(), Vec::new(), None);
    insn.operands(|operand| match operand {
        Operand::In(reg) => reads.push(reg.index()),
        Operand::Ins(span) => reads.extend(span.range()),
        Operand::Out(reg) => writes.push(reg.index()),
        Operand::Outs(span) => writes.extend(span.range()),
        Operand::Window(reg) => window = Some(reg.index()),
        Operand::SiteId(id) => {
            let (site, first) = (&unit.sites[id.index()], window.unwrap() + 1);
            reads.extend(first..first + site.argument_registers() + usize::from(site.block == SiteBlock::Passed));
        }
        _ => {}
    });
    if let Some(register) = reads.iter().find(|&&register| live.get(register) != Some(&true)) {
        return Err(format!("reads register {register}, which has no value"));
    }
    if writes.contains(&0) || window.is_some_and(|window| window <= unit.locals.len()) {
        return Err("overwrites self, or has locals in its window".into());
    }
    window.inspect(|&window| live[window..].fill(false));
    writes.into_iter().for_each(|register| live[register] = true);
    Ok(live)
}

fn verify(unit: &Unit) -> Result<(), String> {
    let mut states = vec![None::<Vec<bool>>; unit.insns.len()];
    let mut pending =
        vec![(0, (0..usize::from(unit.registers)).map(|register| register <= unit.locals.len()).collect())];
    while let Some((pc, arriving)) = pending.pop() {
        let state = states.get_mut(pc).ok_or("control runs off the end")?;
        let live: Vec<bool> = state.as_ref().unwrap_or(&arriving).iter().zip(&arriving).map(|(a, b)| a & b).collect();
        if state.replace(live.clone()).as_ref() == Some(&live) {
            continue;
        }
        let (insn, fault) = (unit.insns[pc], |fault| format!("line {}, {:?}: {fault}", unit.line(pc), unit.insns[pc]));
        let after = step(unit, insn, live.clone()).map_err(fault)?;
        for next in successors(unit, pc) {
            if next <= pc && unit.insns[next] != (Insn::Loop {}) {
                return Err(fault("jumps back to something other than a loop".into()));
            }
            pending.push((next, after.clone()));
        }
        for handler in unit.handlers_at(pc).take(2) {
            let mut caught: Vec<bool> = live.iter().zip(&after).map(|(before, after)| before & after).collect();
            caught[handler.caught.index()] = true;
            pending.push((handler.target as usize, caught));
        }
    }
    unit.children.iter().try_for_each(|child| verify(child))
}

fn ruby_files(folder: &Path, files: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.is_symlink() && !path.ends_with("target") {
            ruby_files(&path, files);
        } else if path.is_file() && path.extension().is_some_and(|extension| extension == "rb") {
            files.push(path);
        }
    }
}

#[test]
fn compiled_code_is_well_formed() {
    let root = env::var_os("BALAS_CORPUS").map_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), PathBuf::from);
    let mut files = Vec::new();
    ruby_files(&root, &mut files);
    assert!(!files.is_empty());
    let faults = files.iter().filter_map(|path| {
        let name = path.to_string_lossy();
        let checked = compile(&fs::read(path).unwrap(), &name).and_then(|compiled| verify(&compiled.unit));
        checked.err().map(|fault| format!("{name}: {fault}"))
    });
    assert_eq!(faults.collect::<Vec<_>>(), [""; 0]);
}

fn mnemonics(method: &str) -> Vec<&'static str> {
    compile(method.as_bytes(), "test").unwrap().unit.children[0].insns.iter().map(Insn::mnemonic).collect()
}

#[test]
fn common_code_takes_no_detours() {
    assert_eq!(mnemonics("def f(a, b); x = a + b; x; end"), ["add", "return"]);
    assert_eq!(mnemonics("def f(a, b); a, b = b, a; a; end"), ["move", "move", "move", "move", "return"]);
    let counting = ["loop", "lt", "jump_unless", "add_int", "jump", "return"];
    assert_eq!(mnemonics("def f(i, n); i += 1 while i < n; i; end"), counting);
}

#[test]
fn absurd_source_is_refused() {
    let nested_ensures = format!("{}1{}", "begin; f; ensure; ".repeat(40), "; end".repeat(40));
    for source in
        [nested_ensures, format!("1{}", ".succ".repeat(20_000)), format!("{}{}", "f { ".repeat(600), "}".repeat(600))]
    {
        assert!(compile(source.as_bytes(), "test").err().unwrap().contains("too deep"));
    }
}
