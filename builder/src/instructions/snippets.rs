//! Builds the instructions of a snippet with the types of one call.

use crate::args::Arg;
use crate::state::State;
use crate::{Args, Builder, Result, ensure, misuse, nothing};
use spirl_ir::ops::Snippet;
use spirl_ir::ops::snippet::{Step, Storage, Term, TypeTerm, scalar_bits};
use spirl_ir::{OpKind, Operands, Type, TypeKind, Value};

/// Snippets.
impl Builder<'_> {
    /// Builds the instructions of a snippet, with `ty` as its `$type`, and returns its `$result`.
    ///
    /// That has the type `ty`, or is a pointer to it. Without one, `ty` may be void.
    #[track_caller]
    pub fn snippet(&self, snippet: &Snippet, ty: Type, arguments: impl Args) -> Value {
        let args = arguments.args();
        self.value(|s| {
            s.check_type(ty)?;
            let operands =
                args.0.iter().map(|&arg| s.snippet_argument(arg, &args.0)).collect::<Result<_>>()?;
            Instance { state: s, ty, operands, results: Vec::new() }.build(snippet)
        })
    }
}

impl State<'_> {
    /// A literal takes the type of the values beside it.
    fn snippet_argument(&mut self, arg: Arg, all: &[Arg]) -> Result<Value> {
        match arg {
            Arg::Number(number) => self.operand_or(arg, self.peer_type(number, all)?),
            _ => self.operand(arg),
        }
    }
}

/// One call of a snippet.
struct Instance<'s, 'a> {
    state: &'s mut State<'a>,
    ty: Type,
    operands: Operands,
    results: Vec<Value>,
}

impl Instance<'_, '_> {
    fn build(mut self, snippet: &Snippet) -> Result<Value> {
        let (wanted, given) = (snippet.arguments, self.operands.len());
        ensure(given == wanted, || format!("the snippet takes {wanted} arguments, not {given}"))?;
        for step in snippet.steps.iter() {
            let result = self
                .step(step)
                .map_err(|error| error.with_note(format!("in the snippet, at {}", snippet.place(step))))?;
            self.results.push(result);
        }
        let Some(result) = snippet.result.map(|step| self.results[step]) else { return Ok(nothing()) };
        let made = self.state.known(result)?;
        if self.state.cx().as_pointer(made).is_none_or(|(_, pointee)| pointee != self.ty) {
            self.state.expect("the snippet's `$result`", self.ty, made)?;
        }
        Ok(result)
    }

    fn step(&mut self, step: &Step) -> Result<Value> {
        let operands: Operands = step.operands.iter().map(|term| self.value(term)).collect::<Result<_>>()?;
        let kind = match step.chooser.map(|operand| self.scalar_in(self.state.ty(operands[operand]))) {
            None => step.kinds[0],
            Some(scalar) => match self.state.cx().type_kind(scalar) {
                TypeKind::Float { .. } => step.kinds[0],
                TypeKind::Int { signed, .. } => step.kinds[1 + usize::from(*signed)],
                _ => return Err(misuse(format!("`by_type` has no choice for {}", self.state.show(scalar)))),
            },
        };
        let ty = step.ty.as_ref().map(|term| self.ty(term)).transpose()?;
        match (kind, &operands[..]) {
            // A generic snippet may convert to the type that it has, which SPIR-V forbids and drivers mishandle.
            (OpKind::Bitcast | OpKind::UConvert | OpKind::SConvert | OpKind::FConvert, &[value])
                if ty == Some(self.state.ty(value)) =>
            {
                Ok(value)
            }
            // The IR has a variable's storage class in its type alone.
            (OpKind::Variable, _) => self.state.checked_op(kind, ty, &operands, &[]),
            _ => self.state.checked_op(kind, ty, &operands, &step.literals),
        }
    }

    fn value(&mut self, term: &Term) -> Result<Value> {
        Ok(match term {
            Term::Argument(index) => self.operands[*index],
            Term::Step(index) => self.state.known(self.results[*index]).map(|_| self.results[*index])?,
            Term::String(text) => self.state.cx_mut().string(text),
            Term::Set(name) => self.state.cx_mut().ext_set(name),
            Term::Type(term) => self.ty(term).map(|ty| self.state.cx_mut().type_value(ty))?,
            Term::Constant(term, parts) => {
                let ty = self.ty(term)?;
                let (element, count) = self.state.cx().lanes(ty);
                let mismatch = || format!("{} components don't make {}", parts.len(), self.state.show(ty));
                ensure(parts.len() == 1 || parts.len() == count as usize, mismatch)?;
                let cx = self.state.cx_mut();
                let part = |text: &String| scalar_bits(text, element).map(|bits| cx.scalar(element, bits));
                let parts: Operands =
                    parts.iter().cycle().take(count as usize).map(part).collect::<Result<_>>()?;
                if element == ty { parts[0] } else { cx.composite(ty, &parts) }
            }
        })
    }

    fn ty(&mut self, term: &TypeTerm) -> Result<Type> {
        Ok(match term {
            TypeTerm::Scalar(ty) => *ty,
            TypeTerm::Result => self.ty,
            TypeTerm::Float => {
                let types =
                    [self.ty].into_iter().chain(self.operands.iter().map(|&operand| self.state.ty(operand)));
                let is_float = |&ty: &Type| matches!(self.state.cx().type_kind(ty), TypeKind::Float { .. });
                let found = types.map(|ty| self.scalar_in(ty)).find(is_float);
                found.ok_or_else(|| misuse("`$float` stands for nothing: the call has no floats"))?
            }
            TypeTerm::Of(value) => self.value(value).map(|value| self.state.ty(value))?,
            TypeTerm::Element(whole) => {
                let whole = self.ty(whole)?;
                self.inside(whole).unwrap_or(whole)
            }
            TypeTerm::Vector(count, element) => self.vector(element, *count)?,
            TypeTerm::Like(both) => {
                let model = self.ty(&both[0])?;
                self.vector(&both[1], self.state.cx().lanes(model).1)?
            }
            TypeTerm::Pair(both) => {
                let members = [self.ty(&both[0])?, self.ty(&both[1])?];
                members
                    .iter()
                    .try_for_each(|&member| self.state.check_sized(member, "a member of a pair"))?;
                self.state.cx_mut().pair_type(members)
            }
            TypeTerm::Pointer(storage, pointee) => {
                let storage = match storage {
                    Storage::Named(storage) => *storage,
                    Storage::Of(pointer) => {
                        let ty = self.value(pointer).map(|value| self.state.ty(value))?;
                        let found = self.state.cx().storage_class(ty);
                        found
                            .ok_or_else(|| misuse(format!("{} has no storage class", self.state.show(ty))))?
                    }
                };
                let pointee = self.ty(pointee)?;
                self.state.cx_mut().pointer_type(storage, pointee)
            }
        })
    }

    fn vector(&mut self, element: &TypeTerm, count: u32) -> Result<Type> {
        let element = self.ty(element)?;
        let is_scalar = element == Type::BOOL || self.state.cx().width(element).is_some();
        ensure(is_scalar, || format!("there is no vector of {}", self.state.show(element)))?;
        Ok(self.state.cx_mut().vector_type(element, count))
    }

    fn inside(&self, ty: Type) -> Option<Type> {
        match *self.state.cx().type_kind(ty) {
            TypeKind::Pointer { pointee, .. } => Some(pointee),
            TypeKind::Struct { .. } => None,
            _ => self.state.cx().part_type(ty, 0).or_else(|| self.state.matrix_element(ty)),
        }
    }

    fn scalar_in(&self, ty: Type) -> Type {
        std::iter::successors(Some(ty), |&ty| self.inside(ty)).last().unwrap_or(ty)
    }
}
