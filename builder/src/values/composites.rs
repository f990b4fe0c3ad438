//! Making vectors, matrices, arrays and structs, and taking them apart.

use crate::args::Arg;
use crate::literals::expect_count;
use crate::state::State;
use crate::{Args, Builder, Operand, Result, ensure, misuse};
use smallvec::SmallVec;
use spirl_ir::{OpKind, Operands, Type, TypeKind, Value};

/// Composite values. [`get`](Self::get) takes a part of one.
impl Builder<'_> {
    /// A composite of these parts; a constant if they all are. A vector may also be made of shorter
    /// vectors, or of one scalar for all its lanes.
    #[track_caller]
    pub fn construct(&self, ty: Type, parts: impl Args) -> Value {
        let parts = parts.args();
        self.value(|s| s.check_storable(ty, "a composite").and_then(|()| s.construct(ty, &parts.0)))
    }

    /// A vector of these scalars and shorter vectors, as in `b.vec((xy, 0.0, 1.0))`.
    #[track_caller]
    pub fn vec(&self, parts: impl Args) -> Value {
        let parts = parts.args();
        self.value(|s| {
            let (mut lane, mut count) = (None, 0);
            for &part in &parts.0 {
                let ty = match part {
                    Arg::Number(number) => s.peer_type(number, &parts.0).map(|ty| s.cx().lanes(ty).0)?,
                    _ => s.operand(part).map(|value| s.ty(value))?,
                };
                (lane, count) = (lane.or(Some(s.cx().lanes(ty).0)), count + s.cx().lanes(ty).1);
            }
            let ty = s.vector(lane.unwrap_or(Type::F32), count)?;
            s.construct(ty, &parts.0)
        })
    }

    /// A vector with `scalar` in each of `count` lanes.
    #[track_caller]
    pub fn splat(&self, scalar: impl Operand, count: u32) -> Value {
        let scalar = scalar.arg();
        self.value(|s| {
            let scalar = s.operand(scalar)?;
            s.vector(s.ty(scalar), count)?;
            s.widen(scalar, count)
        })
    }

    /// One to four lanes of a vector, named as in `"zyx"` or `"rgb"`.
    #[track_caller]
    pub fn swizzle(&self, vector: Value, lanes: &str) -> Value {
        self.value(|s| {
            let ty = s.check(vector)?;
            let (lane, count) = s.cx().lanes(ty);
            ensure(count > 1, || format!("only a vector can be swizzled, not {}", s.show(ty)))?;
            let lanes = lanes.chars().map(|name| s.named_part(ty, name.encode_utf8(&mut [0; 4])));
            match lanes.collect::<Result<Vec<u32>>>()?[..] {
                [only] => s.emit(OpKind::CompositeExtract, lane, &[vector], &[only]),
                ref lanes => {
                    let ty = s.vector(lane, lanes.len() as u32)?;
                    s.emit(OpKind::VectorShuffle, ty, &[vector, vector], lanes)
                }
            }
        })
    }

    /// A copy of a composite value with one part replaced. Only a vector takes an index that is not constant.
    #[track_caller]
    pub fn with_part(&self, composite: Value, path: impl Args, part: impl Operand) -> Value {
        let (path, part) = (path.args(), part.arg());
        self.value(|s| {
            let whole = s.check(composite)?;
            let (numbers, ty) = s.constant_steps(whole, &path.0)?;
            match (&numbers[..], &path.0[numbers.len()..], s.cx().lanes(whole)) {
                ([_, ..], [], _) => {
                    let part = s.operand_of(part, ty, "the new part")?;
                    s.emit(OpKind::CompositeInsert, whole, &[part, composite], &numbers)
                }
                ([], &[index], (lane, 2..)) => {
                    let operands =
                        [composite, s.operand_of(part, lane, "the new lane")?, s.index(index, "an index")?];
                    s.emit(OpKind::VectorInsertDynamic, whole, &operands, &[])
                }
                _ => {
                    Err(misuse("this path must be one or more constants")
                        .with_help("use `set` on a variable"))
                }
            }
        })
    }
}

impl State<'_> {
    fn construct(&mut self, ty: Type, args: &[Arg]) -> Result<Value> {
        let (lane, lanes) = self.cx().lanes(ty);
        let mut parts = Operands::new();
        if lanes > 1 {
            let mut filled = 0;
            for &arg in args {
                let part = self.operand_or(arg, lane)?;
                let (found, count) = self.cx().lanes(self.ty(part));
                self.expect("each lane", lane, found)?;
                filled += count as usize;
                parts.push(part);
            }
            match (&parts[..], filled == lanes as usize) {
                (&[whole], true) => return Ok(whole),
                (&[scalar], _) if filled == 1 => return self.widen(scalar, lanes),
                _ => expect_count("the lanes", lanes as usize, filled)?,
            }
        } else if let Some(element) = self.matrix_element(ty) {
            parts = self.operands_of(args, &[element], "the parts")?;
            return self.emit(OpKind::CompositeConstruct, ty, &parts, &[]);
        } else {
            let count = self.cx().part_count(ty);
            let count =
                count.ok_or_else(|| misuse(format!("{} has no fixed list of parts", self.show(ty))))?;
            expect_count("the parts", count as usize, args.len())?;
            let types: Vec<Type> = (0..count).filter_map(|index| self.cx().part_type(ty, index)).collect();
            parts = self.operands_of(args, &types, "the parts")?;
        }
        self.assemble(ty, &parts)
    }

    fn assemble(&mut self, ty: Type, parts: &[Value]) -> Result<Value> {
        let is_whole = self.cx().part_count(ty) == Some(parts.len() as u32);
        if is_whole && parts.iter().all(|&part| self.cx().is_constant(part)) {
            return Ok(self.cx_mut().composite(ty, parts));
        }
        self.emit(OpKind::CompositeConstruct, ty, parts, &[])
    }

    /// A scalar in each of `count` lanes. Anything else stays as it is.
    pub fn widen(&mut self, value: Value, count: u32) -> Result<Value> {
        let ty = self.ty(value);
        if count == 1 || (ty != Type::BOOL && self.cx().width(ty).is_none()) {
            return Ok(value);
        }
        let ty = self.cx_mut().vector_type(ty, count);
        self.assemble(ty, &Operands::from_elem(value, count as usize))
    }

    /// The steps of a path up to the first that is not constant, and the type that they lead to.
    fn constant_steps(&mut self, mut ty: Type, path: &[Arg]) -> Result<(SmallVec<[u32; 4]>, Type)> {
        let mut numbers = SmallVec::new();
        for &step in path {
            let (_, Some(number)) = self.step(ty, step)? else { break };
            numbers.push(number);
            ty = self.cx().part_type(ty, number).unwrap_or(Type::VOID);
        }
        Ok((numbers, ty))
    }

    pub fn extract(&mut self, mut value: Value, path: &[Arg]) -> Result<Value> {
        let (numbers, ty) = self.constant_steps(self.ty(value), path)?;
        if !numbers.is_empty() {
            value = self.emit(OpKind::CompositeExtract, ty, &[value], &numbers)?;
        }
        match (&path[numbers.len()..], self.cx().type_kind(ty)) {
            ([], _) => Ok(value),
            (&[index], &TypeKind::Vector { element, .. }) => {
                let index = self.index(index, "an index")?;
                self.emit(OpKind::VectorExtractDynamic, element, &[value, index], &[])
            }
            // SPIR-V can index an array or a matrix at run time only in memory.
            (rest, _) => {
                let copy = self.variable(ty, &[value])?;
                let part = self.chain(self.pointer(copy)?, rest)?;
                self.load(part)
            }
        }
    }
}
