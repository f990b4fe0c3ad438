//! Checks each rule of the table: its left side is built, the rule is applied, and both are evaluated.
//!
//! Integers have 8 bits, and up to two of them take every value. Floats take edge values, less those
//! that the rule's flags exclude. Constants are drawn from edge values.

use super::parse::{Number, Rule, Term, parse};
use super::table::RULES;
use super::{apply, bits_of};
use crate::FuncContext;
use crate::manager::Facts;
use crate::sink::fold::Rewrite;
use spirl_ir::ops::{self, Evaluator, Outcome};
use spirl_ir::spv::Capability;
use spirl_ir::{At, Context, Env, Flags, Function, GlobalKind, Module, OpData, OpKind, Type, Value};

const INTS: [u64; 12] = [0, 1, 2, 3, 4, 5, 7, 15, 16, 127, 128, 255];
const FLOATS: [f32; 12] =
    [0.0, -0.0, 1.0, -1.0, 0.5, 3.0, -7.25, 1e30, 1e-30, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

/// Every way to take one item from each list.
fn combinations<T: Copy>(lists: &[Vec<T>]) -> Vec<Vec<T>> {
    lists.iter().fold(vec![vec![]], |all, list| {
        all.iter().flat_map(|start| list.iter().map(move |&item| [&start[..], &[item]].concat())).collect()
    })
}

/// For each name, whether it is a constant; and how many ops have a type that their operands don't pin.
fn survey(term: &Term, names: &mut Vec<bool>, conversions: &mut usize) {
    match term {
        Term::Name(name, is_constant) if *name == names.len() => names.push(*is_constant),
        Term::Op(kind, operands) => {
            *conversions += usize::from(is_conversion(*kind));
            operands.iter().for_each(|operand| survey(operand, names, conversions));
        }
        _ => {}
    }
}

fn is_conversion(kind: OpKind) -> bool {
    matches!(kind, OpKind::Bitcast | OpKind::UConvert | OpKind::SConvert | OpKind::FConvert)
}

fn edge_values(cx: &Context, ty: Type) -> Vec<u64> {
    match cx.lanes(ty).0 {
        Type::BOOL => vec![0, 1],
        float @ (Type::F16 | Type::F32) => {
            FLOATS.iter().map(|&it| bits_of(cx, Number::Float(it.into()), float, 0).unwrap()).collect()
        }
        Type::U16 => INTS.iter().flat_map(|&it| [it, it << 8 | 0x81]).collect(),
        _ => INTS.to_vec(),
    }
}

struct Sample<'a> {
    func: &'a mut Function,
    cx: &'a mut Context,
    names: Vec<Value>,
    /// The types of the conversions yet to build, and of numbers.
    conversions: Vec<Type>,
    numbers: Type,
    flags: Flags,
}

impl Sample<'_> {
    fn splat(&mut self, ty: Type, bits: u64) -> Value {
        let (element, count) = self.cx.lanes(ty);
        let scalar = self.cx.scalar(element, bits);
        if count == 1 { scalar } else { self.cx.composite(ty, &vec![scalar; count as usize]) }
    }

    fn term(&mut self, term: &Term) -> Option<Value> {
        match term {
            Term::Name(name, _) => Some(self.names[*name]),
            Term::Number(number) => {
                let ty = if matches!(number, Number::Bool(_)) { Type::BOOL } else { self.numbers };
                Some(self.splat(ty, bits_of(self.cx, *number, self.cx.lanes(ty).0, 0)?))
            }
            Term::Op(kind, operands) => self.op(*kind, operands),
        }
    }

    fn op(&mut self, kind: OpKind, terms: &[Term]) -> Option<Value> {
        let operands: Vec<Value> = terms.iter().map(|term| self.term(term)).collect::<Option<_>>()?;
        let ty = if is_conversion(kind) {
            self.conversions.pop()?
        } else {
            ops::infer(self.cx, self.func, kind, &operands, &[]).ok()??
        };
        ops::check_call(self.cx, self.func, kind, &operands, &[], Some(ty)).ok()?;
        let flags = if kind.is_float_math() { self.flags } else { Flags::NONE };
        Some(self.func.insert_value(
            At::End(self.func.entry()),
            OpData::new(kind, &operands).with_flags(flags),
            ty,
        ))
    }
}

/// Computes a value for all inputs, which have the same bits in every lane of a vector.
struct Run<'a> {
    func: &'a Function,
    cx: &'a Context,
    inputs: &'a [Vec<u64>],
    /// The inputs for which the result is undefined, or that the flags rule out.
    is_free: Vec<bool>,
    flags: Flags,
}

impl Run<'_> {
    fn value(&mut self, value: Value) -> Vec<u64> {
        let (element, count) = self.cx.lanes(self.func.type_of(self.cx, value));
        let bits = match (self.func.def_op(value), self.cx.global_kind(value)) {
            (Some(op), _) => self.op(self.func[op].kind, &self.func[op].operands, self.func[value].ty),
            (_, Some(GlobalKind::Composite(parts))) => {
                parts.iter().flat_map(|&part| self.value(part)).collect()
            }
            (_, Some(_)) => vec![self.cx.as_bits(value).unwrap_or(0); self.inputs.len() * count as usize],
            _ => {
                let position = self.func.params().iter().position(|&param| param == value).unwrap();
                self.inputs.iter().map(|input| input[position]).collect::<Vec<_>>().repeat(count as usize)
            }
        };
        for (index, float) in bits.iter().filter_map(|&bits| as_float(element, bits)).enumerate() {
            let is_excluded = (float.is_nan() && self.flags.contains(Flags::NOT_NAN))
                || (float.is_infinite()
                    && (self.flags.contains(Flags::NOT_INF) || self.flags.contains(Flags::REASSOCIATE)));
            self.is_free[index % self.inputs.len()] |= is_excluded;
        }
        bits
    }

    fn op(&mut self, kind: OpKind, operands: &[Value], ty: Type) -> Vec<u64> {
        let types: Vec<Type> = operands.iter().map(|&operand| self.func.type_of(self.cx, operand)).collect();
        let operands: Vec<Vec<u64>> = operands.iter().map(|&operand| self.value(operand)).collect();
        let evaluator = Evaluator::new(self.cx, kind, &types, &[], ty).unwrap();
        let mut result = vec![0; evaluator.result_scalars() * self.inputs.len()];
        let mut outcomes = vec![Outcome::Exact; self.inputs.len()];
        evaluator.run(&operands.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut result, &mut outcomes);
        self.is_free
            .iter_mut()
            .zip(outcomes)
            .for_each(|(is_free, outcome)| *is_free |= outcome != Outcome::Exact);
        result
    }
}

fn as_float(ty: Type, bits: u64) -> Option<f32> {
    (ty == Type::F32)
        .then(|| f32::from_bits(bits as u32))
        .or((ty == Type::F16).then(|| spirl_ir::grammar::from_half(bits as u16) as f32))
}

fn agree(ty: Type, flags: Flags, before: u64, after: u64) -> bool {
    let Some((a, b)) = as_float(ty, before).zip(as_float(ty, after)) else { return before == after };
    before == after
        || (a.is_nan() && b.is_nan())
        || (a == b && flags.contains(Flags::NO_SIGNED_ZERO))
        // Another order rounds differently, and may stay in range where the first did not.
        || (flags.contains(Flags::REASSOCIATE) && (!a.is_normal() || (a - b).abs() <= a.abs() * 2e-3))
}

/// Builds the left side with these types and constants. `None` if it is ill typed; else whether the rule applied.
fn try_rule(
    rule: &Rule,
    types: &[Type],
    names: &[bool],
    constants: &[u64],
    module: &mut Module,
    flags: Flags,
) -> Result<Option<bool>, String> {
    let (facts, id) = (Facts::new(module), module.add_function(&[], Type::VOID));
    let (func, cx) = module.edit(id);
    let (numbers, conversions) = (types[names.len()], types[names.len() + 1..].to_vec());
    let mut sample = Sample { func, cx, names: Vec::new(), conversions, numbers, flags };
    for ((&is_constant, &ty), &bits) in names.iter().zip(types).zip(constants) {
        let value =
            if is_constant { sample.splat(ty, bits) } else { sample.func.add_param(sample.func.entry(), ty) };
        sample.names.push(value);
    }
    let outcome = match sample.op(rule.kind, &rule.operands) {
        Some(result) => {
            let (op, ty) = (func.def_op(result).unwrap(), func[result].ty);
            let context = &mut FuncContext::new(func, cx, &facts);
            let look = super::Classes::default().look_at(context, &context.func[op].operands);
            let sieve = super::Sieve::new(rule.kind, std::slice::from_ref(rule));
            let passes = sieve.narrow(context, op, sieve.pass(look)) != 0;
            match apply(context, rule, op, ty) {
                Some(_) if !passes => panic!("the sieve stops {rule:?}"),
                Some(rewrite) => compare(func, cx, result, rewrite, flags).map(|()| Some(true)),
                None => Ok(Some(false)),
            }
        }
        None => Ok(None),
    };
    module.retain_functions(|_, _| false);
    outcome
}

fn compare(
    func: &Function,
    cx: &Context,
    result: Value,
    rewrite: Rewrite,
    flags: Flags,
) -> Result<(), String> {
    let bytes = func.params().iter().filter(|&&param| func[param].ty == Type::U8).count();
    let all_of = |&param: &Value| {
        if func[param].ty == Type::U8 && bytes <= 2 {
            (0..256).collect()
        } else {
            edge_values(cx, func[param].ty)
        }
    };
    let inputs = combinations(&func.params().iter().map(all_of).collect::<Vec<_>>());
    let mut run = Run { func, cx, inputs: &inputs, is_free: vec![false; inputs.len()], flags };
    let before = run.value(result);
    let is_free = run.is_free.clone();
    run.flags = Flags::NONE;
    let after = match rewrite {
        Rewrite::Value(value) => run.value(value),
        Rewrite::Op(kind, operands, _) => run.op(kind, &operands, func[result].ty),
    };
    let element = cx.lanes(func[result].ty).0;
    let is_wrong = |&index: &usize| {
        let input = index % inputs.len();
        !is_free[input] && (run.is_free[input] || !agree(element, flags, before[index], after[index]))
    };
    (0..before.len()).find(is_wrong).map_or(Ok(()), |index| {
        Err(format!(
            "inputs {:x?}: {:x} became {:x}",
            inputs[index % inputs.len()],
            before[index],
            after[index]
        ))
    })
}

/// How many cases the rule applied to, with just the flags that it asks for.
fn check(rule: &Rule) -> Result<usize, String> {
    let mut module = Module::new(Env::VULKAN_1_3);
    module.capabilities_mut().extend([Capability::Int8, Capability::Int16, Capability::Float16]);
    let (mut names, mut conversions) = (Vec::new(), usize::from(is_conversion(rule.kind)));
    rule.operands.iter().for_each(|term| survey(term, &mut names, &mut conversions));
    let types = match conversions {
        0 => vec![Type::U8, Type::BOOL, Type::F32, module.cx.vector_type(Type::F32, 2)],
        _ => vec![Type::U8, Type::U16, Type::I16, Type::U32, Type::F16, Type::F32],
    };
    let (mut applied, mut seen) = (0, Vec::new());
    for types in combinations(&vec![types; names.len() + 1 + conversions]) {
        let choices = names
            .iter()
            .zip(&types)
            .map(|(&is_constant, &ty)| if is_constant { edge_values(&module.cx, ty) } else { vec![0] });
        let without_numbers = [&types[..names.len()], &types[names.len() + 1..]].concat();
        if seen.contains(&without_numbers) && !format!("{:?}", rule.operands).contains("Number") {
            continue;
        }
        seen.push(without_numbers);
        for constants in combinations(&choices.collect::<Vec<_>>()) {
            let with_case = |error| format!("constants {constants:x?}, {error}");
            let Some(did_apply) =
                try_rule(rule, &types, &names, &constants, &mut module, rule.flags).map_err(with_case)?
            else {
                break;
            };
            applied += usize::from(did_apply);
            if rule.flags != Flags::NONE
                && try_rule(rule, &types, &names, &constants, &mut module, Flags::NONE) != Ok(Some(false))
            {
                return Err("it applies to strict ops".into());
            }
        }
    }
    Ok(applied)
}

#[test]
fn every_rule_applies_and_keeps_the_result() {
    let fault = |text| match parse(text).map(|rule| check(&rule)) {
        None => Some(format!("{text}: does not parse")),
        Some(Ok(0)) => Some(format!("{text}: never applies")),
        Some(outcome) => outcome.err().map(|error| format!("{text}: {error}")),
    };
    let faults: Vec<String> = RULES.iter().copied().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn wrong_rules_are_caught() {
    for text in [
        "udiv(imul(x, #a), #a) => x",
        "shl(shl(x, #a), #b) => shl(x, iadd(#a, #b))",
        "uconvert(uconvert(x)) => x",
        "fadd(x, 0.0) => x if nnan",
        "fmul(x, 0.0) => 0.0 if nsz",
        "logical_not(flt(x, y)) => fge(x, y) if nsz",
    ] {
        assert!(check(&parse(text).unwrap()).is_err(), "{text}");
    }
}
