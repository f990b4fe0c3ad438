//! The control-flow ops: their bodies, their targets, and the values that they send.

use super::code::CodeChecker;
use super::{counted, invalid, operands, require};
use crate::Handle;
use crate::grammar::{self, Operand};
use crate::spv::Opcode;
use crate::{Error, Literals, Op, OpData, OpKind, Port, Type, TypeKind, Value};
use smallvec::SmallVec;
use spirl_spec::judge::code::hints;

impl CodeChecker<'_, '_> {
    pub fn check_control(&self, op: Op, data: &OpData) -> Result<(), Error> {
        let kind = data.kind;
        require!(data.result().is_none(), "`{kind}` has no result");
        if data.literals != Literals::NONE {
            self.check_hints(data)?;
        }
        let chooses = match kind {
            OpKind::If | OpKind::BrCond | OpKind::RepeatIf | OpKind::RepeatUnless => {
                let condition = self.chooser(data, "condition")?;
                let ty = self.func.type_of(self.cx, condition);
                require!(
                    ty == Type::BOOL,
                    "the condition of `{kind}` must be `bool`, but {}",
                    self.typed(condition)
                );
                true
            }
            OpKind::Switch => {
                let cases = data.bodies().iter().map(|&body| self.func[body].case());
                let defaults = cases.clone().filter(|case| case.is_default).count();
                require!(defaults == 1, "`{kind}` has {}, but needs one", counted(defaults, "default"));
                require!(
                    cases.clone().all(|case| case.is_default || !case.labels.is_empty()),
                    "a case has no label"
                );
                self.check_labels(data, cases.flat_map(|case| case.labels.iter().copied()))?;
                true
            }
            OpKind::BrTable => {
                self.check_labels(data, data.edges().iter().skip(1).map(|edge| edge.label))?;
                true
            }
            _ => false,
        };
        match kind {
            OpKind::Return => return self.check_return(data),
            OpKind::Br | OpKind::BrCond | OpKind::BrTable => self.check_edges(data)?,
            _ if kind.is_structured() => self.check_bodies(op, data)?,
            _ => self.check_target(op, data)?,
        }
        self.check_sends(op, data, chooses.into())
    }

    fn chooser(&self, data: &OpData, role: &str) -> Result<Value, Error> {
        data.operands
            .first()
            .copied()
            .ok_or_else(|| invalid(format_args!("`{}` lacks its {role}", data.kind.name())))
    }

    /// "`%x` is `f32`"
    fn typed(&self, value: Value) -> String {
        format!("{} is `{}`", self.describe(value), self.cx.type_name(self.func.type_of(self.cx, value)))
    }

    fn check_hints(&self, data: &OpData) -> Result<(), Error> {
        let (name, literals) = (data.kind.name(), self.cx.literals(data.literals));
        let list = hint_operands(data.kind);
        require!(!list.is_empty(), "`{name}` takes no hints");
        let (control, weights) =
            literals.split_at(if data.kind == OpKind::Loop { literals.len() } else { 1 });
        operands::check(self.cx, name, list, &[], control)?;
        if data.kind == OpKind::Loop {
            hints::loop_controls(control).map_err(|fault| Error::new(fault.0.kind, fault.0.message))?;
        }
        let takes_weights = !matches!(data.kind, OpKind::Switch | OpKind::BrTable);
        require!(
            weights.is_empty() || takes_weights && weights.len() == 2,
            "`{name}` can't have {}",
            counted(weights.len(), "weight")
        );
        Ok(())
    }

    fn check_labels(&self, data: &OpData, labels: impl Iterator<Item = u64>) -> Result<(), Error> {
        let (name, selector) = (data.kind.name(), self.chooser(data, "selector")?);
        let ty = self.func.type_of(self.cx, selector);
        let &TypeKind::Int { width, .. } = self.cx.type_kind(ty) else {
            return Err(invalid(format_args!(
                "the selector of `{name}` must be an integer, but {}",
                self.typed(selector)
            )));
        };
        let mut labels: SmallVec<[u64; 16]> = labels.collect();
        labels.sort_unstable();
        let largest = labels.last().copied().unwrap_or(0);
        require!(
            largest.leading_zeros() >= 64 - width,
            "the label {largest} doesn't fit `{}`",
            self.cx.type_name(ty)
        );
        match labels.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(invalid(format_args!("`{name}` has the label {} twice", pair[0]))),
            None => Ok(()),
        }
    }

    fn check_bodies(&self, op: Op, data: &OpData) -> Result<(), Error> {
        let (func, name, count) = (self.func, data.kind, data.bodies().len());
        let wanted = match data.kind {
            OpKind::Scope => 1,
            OpKind::Switch => count,
            _ => 2,
        };
        require!(count == wanted, "`{name}` has the wrong number of bodies: {count}, not {wanted}");
        if data.kind == OpKind::Loop {
            require!(func[data.bodies()[1]].blocks().len() == 1, "a `continuing` must be one block");
        } else if data.kind != OpKind::Switch {
            let has_params = (0..count).any(|arm| !func[func.arm(op, arm)].params().is_empty());
            require!(!has_params, "the bodies of `{name}` take no parameters");
        }
        Ok(())
    }

    fn check_edges(&self, data: &OpData) -> Result<(), Error> {
        let (func, name, count) = (self.func, data.kind, data.edges().len());
        let wanted = match data.kind {
            OpKind::Br => 1,
            OpKind::BrCond => 2,
            _ => count.max(1),
        };
        require!(count == wanted, "`{name}` has {}, but needs {wanted}", counted(count, "edge"));
        let body = func[data.block()].body();
        for edge in data.edges() {
            require!(func.has_block(edge.block), "`{name}` goes to a block that has been erased");
            require!(func[edge.block].body() == body, "`{name}` goes to a block of another body");
            require!(edge.block != func[body].entry(), "`{name}` goes to the first block of its body");
        }
        Ok(())
    }

    fn check_target(&self, op: Op, data: &OpData) -> Result<(), Error> {
        let (func, kind) = (self.func, data.kind);
        let found = func
            .target(op)
            .and_then(|target| Some((target, (*self.positions.get(target.index())?)? as usize)));
        let (target, position) =
            found.ok_or_else(|| invalid(format_args!("`{kind}` names no op that is around it")))?;
        let (target_kind, arm) = (func[target].kind, self.around[position].arm);
        require!(
            (kind == OpKind::Fallthrough) == data.case().is_some(),
            "`{kind}` names the wrong sort of thing"
        );
        match kind {
            OpKind::Exit => {}
            OpKind::Continue => {
                require!(
                    target_kind == OpKind::Loop,
                    "`{kind}` must name a loop, not `{}`",
                    target_kind.name()
                );
            }
            OpKind::Fallthrough => {
                let is_next = target_kind == OpKind::Switch
                    && func[target].bodies().get(arm + 1).copied() == data.case();
                require!(is_next, "`{kind}` must go to the next case of a `switch`");
            }
            _ => {
                let ends_continuing =
                    target_kind == OpKind::Loop && arm == 1 && position + 1 == self.around.len();
                require!(ends_continuing, "`{kind}` can only end the `continuing` of its loop");
                return Ok(());
            }
        }
        self.require_way_out(kind, Some(position))
    }

    /// Checks that no `continuing` lies between here and the op at `position`, or the function's end.
    pub fn require_way_out(&self, kind: OpKind, position: Option<usize>) -> Result<(), Error> {
        let continuing = self.around.last().and_then(|innermost| innermost.continuing);
        if continuing.is_some() && position <= continuing {
            let error = invalid(format_args!("`{}` can't leave a `continuing`", kind.name()));
            return Err(error.with_help("it must end with `repeat`, `repeat_if` or `repeat_unless`"));
        }
        Ok(())
    }

    fn check_return(&self, data: &OpData) -> Result<(), Error> {
        self.require_way_out(data.kind, None)?;
        let (cx, wanted, count) = (self.cx, self.func.result_type(), data.operands.len());
        let fits = count == usize::from(wanted != Type::VOID);
        require!(
            fits,
            "the function returns `{}`, but `return` has {}",
            cx.type_name(wanted),
            counted(count, "value")
        );
        for &value in &data.operands {
            let fits = self.func.type_of(cx, value) == wanted;
            require!(fits, "the function returns `{}`, but {}", cx.type_name(wanted), self.typed(value));
        }
        Ok(())
    }

    /// All operands from `start` on go to ports, each of which gets what it takes.
    fn check_sends(&self, op: Op, data: &OpData, mut start: usize) -> Result<(), Error> {
        let (cx, func, name) = (self.cx, self.func, data.kind);
        for (port, range) in func.sends(op) {
            let end = range.end.min(data.operands.len());
            let (sent, taken) = (data.operands.get(start..end).unwrap_or(&[]), func.port_values(port));
            require!(
                range.start == start && range.len() == sent.len() && sent.len() == taken.len(),
                "`{name}` passes {} to {}",
                counted(sent.len(), "value"),
                self.describe_port(port)
            );
            for (&value, &receiver) in sent.iter().zip(taken) {
                require!(
                    func.type_of(cx, value) == func[receiver].ty,
                    "`{name}` passes a value of the wrong type: {}, but {}",
                    self.typed(value),
                    self.typed(receiver)
                );
            }
            start = end;
        }
        let extra = data.operands.len() - start;
        require!(extra == 0, "`{name}` has {} too many", counted(extra, "operand"));
        Ok(())
    }

    fn describe_port(&self, port: Port) -> String {
        let (func, count) = (self.func, self.func.port_values(port).len());
        let block = match port {
            Port::Results(op) => {
                return format!("`{}`, which has {}", func[op].kind.name(), counted(count, "result"));
            }
            Port::Params(block) => block,
        };
        let holder = func.holder(block).filter(|_| func[func[block].body()].entry() == block);
        let what = match holder.map(|op| (func[op].kind, func.arm(op, 0) == block)) {
            Some((OpKind::Loop, true)) => "the loop",
            Some((OpKind::Loop, false)) => "`continuing`",
            Some(_) => "a case",
            None => "a block",
        };
        format!("{what}, which has {}", counted(count, "parameter"))
    }
}

/// The mask that a control-flow op's literals start with, as a list of operands. Empty if it has none.
pub fn hint_operands(kind: OpKind) -> &'static [Operand] {
    let merge = match kind {
        OpKind::Loop => Opcode::LoopMerge,
        OpKind::If | OpKind::Switch | OpKind::BrCond | OpKind::BrTable => Opcode::SelectionMerge,
        OpKind::RepeatIf | OpKind::RepeatUnless => Opcode::SelectionMerge,
        _ => return &[],
    };
    grammar::instruction(merge).map_or(&[], |merge| &merge.operands[merge.operands.len() - 1..])
}
