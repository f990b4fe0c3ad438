//! Makes callers of equal functions call one of them. `dead-globals` then erases the others.
//!
//! Functions are equal if only their names and locations differ. Callees are merged before their
//! callers, which may make those equal too.

use crate::Changed;
use crate::manager::Analyses;
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::spv::FunctionControl;
use spirl_ir::{
    Case, Decorations, Error, Event, Flags, Function, Literals, Module, Op, OpKind, Type, Value, ValueMap,
};

/// A piece of a function, with values and ops numbered in the order of their definitions.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    Header(Type, FunctionControl, Decorations),
    Block(Case),
    Op(OpKind, Flags, Literals, Option<usize>),
    Defines(Type, Decorations),
    Local(u32),
    Global(Value),
    End,
}

pub fn merge_functions(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    let shape = |module: &Module, func: &Function| (module.cx.global(func.value()).ty, func.op_count());
    let mut alike = FxHashMap::<_, u32>::default();
    module.funcs().iter().for_each(|&func| *alike.entry(shape(module, &module[func])).or_default() += 1);
    if alike.len() == module.funcs().len() {
        return Ok(false);
    }
    let (mut firsts, mut merged, mut changed) = (FxHashMap::default(), FxHashMap::default(), false);
    let entries: FxHashSet<_> = module.entry_points.iter().map(|entry| entry.func).collect();
    for &id in analyses.call_graph(module).bottom_up() {
        for call in module[id]
            .ops_unordered_mut()
            .filter(|data| !merged.is_empty() && data.kind == OpKind::FunctionCall)
        {
            if let Some(callee) = call.operands.first_mut()
                && let Some(&first) = merged.get(callee)
            {
                (*callee, changed) = (first, true);
            }
        }
        let func = &module[id];
        if alike[&shape(module, func)] > 1 && !func.is_declaration() && !entries.contains(&id) {
            let first = *firsts.entry(tokens(func)).or_insert(func.value());
            merged.extend((first != func.value()).then_some((func.value(), first)));
        }
    }
    Ok(changed)
}

fn tokens(func: &Function) -> Vec<Token> {
    let mut tokens = vec![Token::Header(func.result_type(), func.control, func.decorations())];
    let (mut numbers, mut positions) = (ValueMap::new(func, 0), FxHashMap::<Op, usize>::default());
    for event in func.events() {
        let defined = match event {
            Event::Enter(block) => {
                tokens.push(Token::Block(func[func[block].body()].case().clone()));
                func[block].params()
            }
            Event::Op(op) => {
                let data = &func[op];
                positions.extend(data.kind.is_structured().then_some((op, tokens.len())));
                tokens.push(Token::Op(
                    data.kind,
                    data.flags(),
                    data.literals(),
                    func.target(op).map(|target| positions[&target]),
                ));
                tokens.extend(data.operands.iter().map(|&value| {
                    if value.is_global() { Token::Global(value) } else { Token::Local(numbers[value]) }
                }));
                data.results()
            }
            Event::Leave(_) | Event::End(_) => {
                tokens.push(Token::End);
                &[]
            }
        };
        for &value in defined {
            numbers[value] = tokens.len() as u32;
            tokens.push(Token::Defines(func[value].ty, func[value].decorations));
        }
    }
    tokens
}
