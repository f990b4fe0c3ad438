//! Any instruction, type, decoration or capability of the grammar.
//!
//! Operands are given in SPIR-V's order, ids and literals mixed, and the grammar tells them apart.

use crate::args::{Arg, Number};

use crate::state::State;
use crate::{Args, Builder, Result, ensure, misuse, nothing};
use smallvec::SmallVec;
use spirl_ir::grammar::{
    self, Category, Class, Enumerated, NumberType, OperandKind, OperandWalk, encode_string,
};
use spirl_ir::spv::{Capability, Decoration, MemoryModel, Opcode};
use spirl_ir::{Attribute, Error, OpKind, Operands, Type, TypeKind, Value};

/// The ids and the literal words of an instruction.
#[derive(Default)]
struct Split {
    operands: Operands,
    literals: Vec<u32>,
    /// The Rust literals among `operands`, whose types there are only guesses.
    numbers: SmallVec<[(usize, Number); 2]>,
}

/// The operands of an op that is no instruction: a user's own.
const ANY_IDS: &[grammar::Operand] = &[grammar::Operand::ANY_IDS];

/// All the rest of SPIR-V. An enumerant is its own operand, as in `(Scope::Subgroup, GroupOperation::Reduce, x)`.
impl Builder<'_> {
    /// Any op whose operands decide its type. One without a result returns a value that can't be used.
    #[track_caller]
    pub fn op(&self, kind: OpKind, operands: impl Args) -> Value {
        let args = operands.args();
        self.value(|s| s.any_op(kind, None, &args.0))
    }

    /// Any op, with the type of its result.
    #[track_caller]
    pub fn op_as(&self, kind: OpKind, ty: Type, operands: impl Args) -> Value {
        self.stated(kind, ty, &operands.args().0)
    }

    /// Any instruction of the core grammar, with the type of its result or `Type::VOID`.
    #[track_caller]
    pub fn instruction(&self, opcode: Opcode, ty: Type, operands: impl Args) -> Value {
        let kind = self.attempt(|_| known(opcode).map(|_| OpKind::core(opcode)));
        self.op_as(kind.unwrap_or(OpKind::Unreachable), ty, operands)
    }

    /// An instruction of an extended set, by the names of both, as in `("NonSemantic.DebugPrintf", "DebugPrintf")`.
    #[track_caller]
    pub fn extended(&self, (set, name): (&str, &str), ty: Type, operands: impl Args) -> Value {
        let args = operands.args();
        self.value(|s| {
            s.check_type(ty)?;
            let sets = grammar::ext_sets().iter().map(|set| set.name());
            let unknown = || misuse(format!("there is no instruction set `{set}`")).suggesting(set, sets);
            let known = grammar::ext_set(set).ok_or_else(unknown)?;
            let names = known.instructions().iter().map(|instruction| instruction.name);
            let unknown = || misuse(format!("{set} has no instruction `{name}`")).suggesting(name, names);
            let instruction = known.instruction_named(name).ok_or_else(unknown)?;
            match set {
                OpKind::GLSL_SET => {
                    s.any_op(OpKind::glsl(spirl_ir::spv::Glsl(instruction.number)), Some(ty), &args.0)
                }
                OpKind::OPENCL_SET => {
                    s.any_op(OpKind::opencl(spirl_ir::spv::OpenCl(instruction.number)), Some(ty), &args.0)
                }
                _ => {
                    let Split { mut operands, mut literals, .. } =
                        s.split(name, instruction.operands, &args.0)?;
                    operands.insert(0, s.cx_mut().ext_set(set));
                    literals.insert(0, instruction.number);
                    s.insert_any(OpKind::core(Opcode::ExtInst), ty, &operands, &literals)
                }
            }
        })
    }

    /// A type that has no call of its own, such as `Opcode::TypeRayQueryKHR`.
    #[track_caller]
    pub fn generic_type(&self, opcode: Opcode, operands: impl Args) -> Type {
        let args = operands.args();
        self.new_type(|s| s.generic_type(opcode, &args.0))
    }

    /// Gives a variable, a specialisation constant, a function or a local value any decoration, and returns it.
    #[track_caller]
    pub fn decorate(&self, value: Value, decoration: Decoration, parameters: impl Args) -> Value {
        let parameters = parameters.args();
        self.attempt(|s| {
            s.known(value)?;
            let mark = s.attribute(decoration, &parameters.0)?;
            s.needs_verifier = true;
            let func = s.cx().as_function(value);
            let old = match func {
                Some(func) => s.function(func)?.decorations(),
                None if !value.is_global() => s.func()[value].decorations,
                None if s.cx().global(value).is_declared() => s.cx().global(value).decorations,
                None => return Err(misuse("a constant can't be decorated")),
            };
            let mut marks = s.cx().decorations(old).to_vec();
            marks.retain(|old| !replaces(&mark, old));
            marks.push(mark);
            let new = s.cx_mut().intern_decorations(&marks);
            match func {
                Some(func) => s.function(func)?.set_decorations(new),
                None if value.is_global() => s.cx_mut().declared_mut(value).decorations = new,
                None => s.func_mut()[value].decorations = new,
            }
            Ok(())
        });
        value
    }

    /// Declares a capability, whether or not the module turns out to need it.
    #[track_caller]
    pub fn require_capability(&self, capability: Capability) {
        self.attempt(|s| {
            s.attribute(capability, &[])?;
            if capability == Capability::VulkanMemoryModel {
                s.module()?.set_memory_model(MemoryModel::Vulkan);
            }
            s.module()?.require_capability(capability);
            Ok(())
        });
    }

    /// Declares an extension, whether or not the module turns out to need it.
    #[track_caller]
    pub fn require_extension(&self, name: &str) {
        self.attempt(|s| s.module().map(|module| module.require_extension(name)));
    }
}

/// Whether a new decoration takes the place of an old one, which it would repeat or contradict.
fn replaces(new: &Attribute<Decoration>, old: &Attribute<Decoration>) -> bool {
    let may_repeat = matches!(new.kind, Decoration::UserSemantic | Decoration::FuncParamAttr);
    let is_opposite = matches!(
        (new.kind, old.kind),
        (Decoration::Restrict, Decoration::Aliased)
            | (Decoration::RestrictPointer, Decoration::AliasedPointer)
    );
    is_opposite || if may_repeat { new == old } else { new.kind == old.kind }
}

fn known(opcode: Opcode) -> Result<&'static grammar::Instruction> {
    grammar::instruction(opcode).ok_or_else(|| misuse(format!("the grammar has no opcode {}", opcode.0)))
}

impl State<'_> {
    pub fn any_op(&mut self, kind: OpKind, ty: Option<Type>, args: &[Arg]) -> Result<Value> {
        ensure(!kind.is_control(), || format!("`{}` has a call of its own", kind.name()))?;
        let instruction = kind.instruction();
        let list = instruction.map_or(ANY_IDS, |instruction| instruction.operands);
        let Split { mut operands, literals, numbers } = self.split(kind.name(), list, args)?;
        let has_result = instruction.is_none_or(|it| it.has_result_type || it.class == Class::Extended);
        ensure(has_result || ty.is_none_or(|ty| ty == Type::VOID), || {
            format!("`{}` has no result", kind.name())
        })?;
        let ty = self.resolve_row((kind, ty), &mut operands, &literals, &numbers, args)?;
        match (kind, &operands[..]) {
            // Some drivers fail on a bitcast that changes nothing.
            (OpKind::Bitcast, &[value]) if self.ty(value) == ty => return Ok(value),
            (OpKind::Store | OpKind::CopyMemory, &[target, ..]) => {
                self.check_writable(self.pointer(target)?)?
            }
            _ => {}
        }
        self.insert_any(kind, ty, &operands, &literals)
    }

    pub fn insert_any(
        &mut self,
        kind: OpKind,
        ty: Type,
        operands: &[Value],
        literals: &[u32],
    ) -> Result<Value> {
        self.limit_stages(kind, kind.stages());
        // The table knows the type of a call, but not whether the callee is an entry point.
        self.needs_verifier |= !kind.has_row() || kind == OpKind::FunctionCall || kind.depends_on_place();
        self.program.has_calls |= operands.iter().any(|&operand| self.cx().as_function(operand).is_some());
        if kind.is_terminator() {
            self.check_jump(0)?;
            let literals = self.cx_mut().intern_literals(literals);
            return self
                .terminate(spirl_ir::OpData::new(kind, operands).with_literals(literals))
                .map(|_| nothing());
        }
        let result = self.emit(kind, ty, operands, literals)?;
        if matches!(
            kind,
            OpKind::AccessChain | OpKind::InBoundsAccessChain | OpKind::SampledImage | OpKind::Image
        ) {
            self.inherit_non_uniform(result, operands);
        }
        Ok(result)
    }

    pub fn generic_type(&mut self, opcode: Opcode, args: &[Arg]) -> Result<Type> {
        let instruction = known(opcode)?;
        let is_type = instruction.has_result && instruction.name.starts_with("OpType");
        ensure(is_type, || format!("{opcode} does not declare a type"))?;
        let Split { operands, literals: words, .. } =
            self.split(instruction.name, instruction.operands, args)?;
        let has_own_kind = (Opcode::TypeVoid..=Opcode::TypeFunction).contains(&opcode)
            && opcode != Opcode::TypeOpaque
            && !(opcode == Opcode::TypeFloat && words.len() > 1);
        ensure(!has_own_kind, || format!("{opcode} has a call or a constant of its own"))?;
        ensure(
            operands.iter().all(|operand| operand.is_global()),
            || "the operands of a type must be constants",
        )?;
        if opcode == Opcode::TypeCooperativeMatrixKHR {
            self.module()?.set_memory_model(MemoryModel::Vulkan);
        }
        self.needs_verifier = true;
        let literals = self.cx_mut().intern_literals(&words);
        Ok(self.cx_mut().intern_type(TypeKind::Generic { opcode, operands: operands[..].into(), literals }))
    }

    /// An enumerant or a mask, with the parameters that the grammar gives it.
    pub fn attribute<Kind: Enumerated>(&mut self, kind: Kind, args: &[Arg]) -> Result<Attribute<Kind>> {
        let (of, word) = kind.kind_and_value();
        let words: SmallVec<[u32; 4]> = match of.category() {
            Category::BitEnum => grammar::mask_bits(word).collect(),
            _ => smallvec::smallvec![word],
        };
        let (mut attribute, mut rest) = (Attribute::new(kind, &[]), args);
        for (index, &word) in words.iter().enumerate() {
            let entry = of.enumerant(word).ok_or_else(|| misuse(format!("{word} is not a known {of}")))?;
            let count =
                if index + 1 == words.len() { rest.len() } else { entry.parameters.len().min(rest.len()) };
            let Split { operands: values, literals, .. } =
                self.split(entry.name, entry.parameters, rest.split_off(..count).unwrap_or(&[]))?;
            ensure(values.iter().all(|value| value.is_global()), || {
                format!("{} takes only constants", entry.name)
            })?;
            attribute.values.extend(values);
            attribute.literals.extend(literals);
        }
        ensure(rest.is_empty(), || format!("an empty {of} has no parameters"))?;
        Ok(attribute)
    }

    /// Sorts the operands of `name` into ids and literals.
    fn split(&mut self, name: &str, list: &'static [grammar::Operand], args: &[Arg]) -> Result<Split> {
        let (mut walk, mut split) = (OperandWalk::new(list), Split::default());
        let Split { operands: values, literals: words, numbers } = &mut split;
        for &arg in args {
            let operand = walk.peek().ok_or_else(|| misuse(format!("`{name}` has too many operands")))?;
            let wrong = || misuse(format!("`{name}` expects {}", operand.describe()));
            let start = words.len();
            match (operand.kind.category(), arg) {
                (Category::Id, _) => {
                    if let (OperandKind::IdRef, Arg::Number(number)) = (operand.kind, arg) {
                        numbers.push((values.len(), number));
                    }
                    values.push(self.id_operand(operand.kind, arg, args)?);
                }
                (_, Arg::Text(text)) if operand.kind == OperandKind::LiteralString => {
                    encode_string(text, words)
                }
                (_, Arg::Enumerant(kind, word)) if kind == operand.kind => words.push(word),
                (_, Arg::Number(number)) if operand.kind != OperandKind::LiteralString => {
                    let ty = if operand.kind == OperandKind::LiteralFloat {
                        NumberType::F32
                    } else {
                        NumberType::U32
                    };
                    words.push(number.encode(ty).ok_or_else(wrong)? as u32);
                }
                _ => return Err(wrong()),
            }
            let word = words.get(start).copied().unwrap_or(0);
            walk.advance(word).map_err(|unknown| misuse(format!("in `{name}`, {unknown}")))?;
        }
        if !walk.is_complete() {
            return Err(lacks(name, walk));
        }
        Ok(split)
    }

    fn id_operand(&mut self, kind: OperandKind, arg: Arg, all: &[Arg]) -> Result<Value> {
        match arg {
            Arg::Enumerant(_, word) => Ok(self.cx_mut().u32(word)),
            Arg::Text(text) => Ok(self.cx_mut().string(text)),
            Arg::Type(ty) => self.check_type(ty).map(|()| self.cx_mut().type_value(ty)),
            Arg::Number(number) if kind == OperandKind::IdRef => {
                self.literal(number, self.generic_peer(number, all)?)
            }
            _ => self.operand_or(arg, Type::U32),
        }
    }

    /// The type of a literal among the operands of any instruction, where only a float can be told by its peers.
    fn generic_peer(&self, number: Number, args: &[Arg]) -> Result<Type> {
        Ok(match number.integer() {
            Some(0..) if number.natural == Type::I32 => Type::U32,
            None if number.is_float() => self.scalar_of(self.peer_type(number, args)?),
            _ => number.natural,
        })
    }
}

fn lacks(name: &str, mut walk: OperandWalk) -> Error {
    while walk.peek().is_some_and(|operand| operand.quantifier == grammar::Quantifier::Optional) {
        _ = walk.advance(0);
    }
    let what = walk.peek().map_or_else(|| "an operand".to_owned(), |operand| operand.describe());
    misuse(format!("`{name}` lacks {what}"))
}
