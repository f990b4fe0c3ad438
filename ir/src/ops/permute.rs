//! Expands overloads into all their concrete signatures, so that each can be tested.

use super::signature::{Bindings, Choice, Constancy, Domain, Fit, Param, Pattern, READ, Sort, WRITE, Word};
use super::{OpDefinition, OpKind, Overload, Stages, image_options};
use crate::grammar::{OperandKind, Requirements, mask_bits};
use crate::spv::{Capability, StorageClass};
use crate::{Contents, Context, Error, ErrorKind, Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt;

/// How many signatures one overload may stand for.
const MAX_PERMUTATIONS: usize = 100_000;

/// One concrete signature of an op. It belongs to no module; a builder gives it types, and builds it.
///
/// ```
/// use spirl::ops::CustomOp;
///
/// let half = CustomOp::new("my.half", &["<T: f32 | f64>(T) -> T"])?;
/// let all: Vec<String> = half.permutations()?.iter().map(ToString::to_string).collect();
/// assert_eq!(all, ["my.half(f32) -> f32", "my.half(f64) -> f64"]);
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Permutation {
    #[doc(hidden)]
    pub callee: Callee,
    params: Vec<Param>,
    literals: Vec<u32>,
    result: Option<Pattern>,
    description: String,
    stages: Stages,
    capabilities: Vec<Capability>,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Callee {
    Row(OpKind),
    Custom(OpDefinition),
}

/// The types of a [`Permutation`] in one module.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Signature {
    /// Its operands.
    pub parameters: Vec<Parameter>,
    /// Its result type, or void.
    pub result: Type,
}

/// An operand of a [`Permutation`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its type.
    pub ty: Type,
    /// Whether it must be a constant.
    pub is_constant: bool,
    /// Whether it is a pointer or an image that may be declared read-only.
    pub is_read_only: bool,
    /// The value that the overload names for tests, for each of its components.
    pub test_value: Option<f64>,
}

impl OpKind {
    /// The concrete signatures of its overloads.
    pub fn permutations(self) -> Vec<Permutation> {
        permute(&Callee::Row(self), self.overloads()).expect("a test permutes every row")
    }
}

impl OpDefinition {
    /// The concrete signatures of its overloads. It fails if there are too many, or two have one hash.
    pub fn permutations(&self) -> Result<Vec<Permutation>, Error> {
        permute(&Callee::Custom(self.clone()), self.overloads())
    }
}

impl Permutation {
    /// The name of its op.
    pub fn name(&self) -> &str {
        self.callee.name()
    }

    /// Its op, unless that is a user's.
    pub fn kind(&self) -> Option<OpKind> {
        if let Callee::Row(kind) = self.callee { Some(kind) } else { None }
    }

    /// The op with its types and literals, as in `fclamp(vec2<f32>, vec2<f32>, vec2<f32>) -> vec2<f32>`.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Eight letters and digits that follow from the description alone, in every release.
    pub fn hash(&self) -> String {
        let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        let hash = self.description.bytes().fold(0xcbf2_9ce4_8422_2325, fnv);
        let folded = hash ^ hash >> 40;
        (0..8).filter_map(|digit| char::from_digit((folded >> (5 * digit)) as u32 & 31, 32)).collect()
    }

    /// The stages in which it is legal.
    pub fn stages(&self) -> Stages {
        self.stages
    }

    /// The capabilities that its overload, instruction, literals and scalar types need.
    pub fn capabilities(&self) -> &[Capability] {
        &self.capabilities
    }

    /// Its literals.
    pub fn literals(&self) -> &[u32] {
        &self.literals
    }

    /// Its types in a module.
    pub fn signature(&self, cx: &mut Context) -> Signature {
        let mut build =
            |pattern: &Pattern| pattern.build(cx, &Bindings::NONE).expect("a permutation is concrete");
        let parameters = self.params.iter().map(|param| Parameter {
            ty: build(&param.pattern),
            is_constant: param.constancy != Constancy::Free,
            is_read_only: matches!(
                param.pattern,
                Pattern::Pointer { access: Word::Fixed(READ, Fit::Exact), .. }
                    | Pattern::Image { access: Word::Fixed(READ, Fit::Exact), .. }
            ),
            test_value: param.test_value,
        });
        Signature { parameters: parameters.collect(), result: self.result.as_ref().map_or(Type::VOID, build) }
    }

    /// Fails if two different permutations have the same hash.
    pub fn check_hashes<'a>(permutations: impl IntoIterator<Item = &'a Self>) -> Result<(), Error> {
        let mut seen = FxHashMap::default();
        for permutation in permutations {
            if let Some(other) = seen.insert(permutation.hash(), permutation)
                && other.description != permutation.description
            {
                return Err(Error::new(
                    ErrorKind::Invalid,
                    format!("`{other}` and `{permutation}` have the same hash"),
                ));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Permutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.description)
    }
}

impl Callee {
    fn name(&self) -> &str {
        match self {
            Self::Row(kind) => kind.name(),
            Self::Custom(op) => op.name(),
        }
    }
}

fn permute(callee: &Callee, overloads: &[Overload]) -> Result<Vec<Permutation>, Error> {
    let (mut cx, mut all, mut seen) = (Context::new(), Vec::new(), FxHashSet::default());
    for overload in overloads {
        let domains: Vec<_> = overload.variables.iter().map(|variable| variable.domain.choices()).collect();
        let count = domains.iter().fold(1usize, |count, domain| count.saturating_mul(domain.len()));
        if count > MAX_PERMUTATIONS {
            let message =
                format!("`{}{}` has over {MAX_PERMUTATIONS} permutations", callee.name(), overload.text);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        for number in 0..count {
            // The last template parameter changes fastest.
            let mut weight = count;
            let choose = |domain: &Vec<Choice>| {
                weight /= domain.len();
                domain[number / weight % domain.len()].clone()
            };
            let choices: Vec<_> = domains.iter().map(choose).collect();
            let masks = overload.options.as_ref().map_or(&[0][..], |(_, masks)| masks);
            let made = masks.iter().filter_map(|&mask| make(&mut cx, callee, overload, &choices, mask));
            all.extend(made.filter(|permutation| seen.insert(permutation.description.clone())));
        }
    }
    Permutation::check_hashes(&all).map(|()| all)
}

/// The permutation for these choices and this mask of options, if it can exist.
fn make(
    cx: &mut Context,
    callee: &Callee,
    overload: &Overload,
    choices: &[Choice],
    mask: u32,
) -> Option<Permutation> {
    let concrete = |param: &Param| Some(Param { pattern: param.pattern.with(choices)?, ..param.clone() });
    let mut params: Vec<_> = overload.params.iter().map(concrete).collect::<Option<_>>()?;
    let result = match &overload.result {
        Some(result) => Some(result.pattern.with(choices)?),
        None => None,
    };
    let mut literals: Vec<_> =
        overload.literals.iter().map(|&(sort, word)| (sort, word.with(choices))).collect();
    if let (Some((sort, _)), Callee::Row(kind)) = (&overload.options, callee) {
        if *sort == OperandKind::ImageOperands {
            params.extend(image_options::parameters(*kind, &params.first()?.pattern, mask)?);
        }
        literals.extend((mask != 0).then_some((Sort::Enum(*sort), mask)));
    }
    if !overload.params.iter().all(|param| access_exists(&param.pattern, choices)) {
        return None;
    }
    let mut permutation = Permutation {
        callee: callee.clone(),
        description: describe(cx, callee, overload, &params, &literals, result.as_ref()),
        literals: literals.iter().map(|&(_, word)| word).collect(),
        stages: overload.stages,
        capabilities: overload.capabilities.clone(),
        params,
        result,
    };
    let Signature { parameters, result } = permutation.signature(cx);
    let first = parameters.first().map(|parameter| parameter.ty);
    if overload.condition.zip(first).is_some_and(|(condition, first)| !condition.holds(cx, first, result)) {
        return None;
    }
    for ty in parameters.iter().map(|parameter| parameter.ty).chain([result]) {
        permutation.narrow(cx, ty);
    }
    // A narrow scalar that is only moved needs a capability of its storage class, which the emitter derives.
    if matches!(permutation.kind(), Some(OpKind::Load | OpKind::Store | OpKind::CopyMemory)) {
        permutation
            .capabilities
            .retain(|it| !matches!(*it, Capability::Int8 | Capability::Int16 | Capability::Float16));
    }
    permutation.add_grammar_needs(&literals);
    (permutation.stages != Stages::NONE).then_some(permutation)
}

fn describe(
    cx: &Context,
    callee: &Callee,
    overload: &Overload,
    params: &[Param],
    literals: &[(Sort, u32)],
    result: Option<&Pattern>,
) -> String {
    let spell = |pattern| overload.spell(cx, &Bindings::NONE, pattern);
    let types = params.iter().map(|param| spell(&param.pattern));
    let all: Vec<_> =
        types.chain(literals.iter().map(|&(sort, word)| format!("#{}", sort.spell(word)))).collect();
    let result = result.map_or(String::new(), |pattern| format!(" -> {}", spell(pattern)));
    format!("{}({}){result}", callee.name(), all.join(", "))
}

/// Whether a pointer can have the access that it is given. Only a storage buffer comes in both kinds.
fn access_exists(pattern: &Pattern, choices: &[Choice]) -> bool {
    let Pattern::Pointer { storage, access, .. } = pattern else { return true };
    let storage = StorageClass(storage.with(choices));
    let read_only = matches!(
        storage,
        StorageClass::Uniform
            | StorageClass::PushConstant
            | StorageClass::Input
            | StorageClass::UniformConstant
    );
    match access.with(choices) & WRITE {
        0 => read_only || storage == StorageClass::StorageBuffer || matches!(access, Word::Fixed(..)),
        _ => !read_only,
    }
}

impl Permutation {
    /// Leaves the stages that have `ty`, and adds the capabilities of its scalars.
    fn narrow(&mut self, cx: &Context, ty: Type) {
        let kind = cx.type_kind(ty);
        self.stages = self.stages
            & match *kind {
                TypeKind::Int { signed: true, .. } | TypeKind::Matrix { .. } | TypeKind::Image(_) => {
                    Stages::SHADERS
                }
                TypeKind::Generic { .. } => Stages::COMPUTE,
                TypeKind::Pointer { storage, pointee, .. } => match storage {
                    StorageClass::Function => Stages::ALL,
                    StorageClass::Workgroup => Stages::WORKGROUPS,
                    StorageClass::CrossWorkgroup | StorageClass::Generic => Stages::KERNEL,
                    StorageClass::Private => Stages::SHADERS,
                    _ if is_host_visible(cx, pointee) => Stages::SHADERS,
                    _ => Stages::NONE,
                },
                _ => Stages::ALL,
            };
        self.need(match ty {
            Type::U8 | Type::I8 => Some(Capability::Int8),
            Type::U16 | Type::I16 => Some(Capability::Int16),
            Type::U64 | Type::I64 => Some(Capability::Int64),
            Type::F16 => Some(Capability::Float16),
            Type::F64 => Some(Capability::Float64),
            _ => matches!(kind, TypeKind::Generic { .. }).then_some(Capability::CooperativeMatrixKHR),
        });
        cx.for_each_inner_type(kind, |inner| self.narrow(cx, inner));
    }

    fn add_grammar_needs(&mut self, literals: &[(Sort, u32)]) {
        let instruction = self.kind().and_then(OpKind::instruction);
        let mut needs: Vec<&Requirements> =
            instruction.iter().map(|instruction| &instruction.requires).collect();
        for &(sort, word) in literals {
            let Sort::Enum(kind) = sort else { continue };
            let is_mask = kind.category() == crate::grammar::Category::BitEnum;
            let values = if is_mask { mask_bits(word).collect() } else { vec![word] };
            needs.extend(values.into_iter().filter_map(|value| Some(&kind.enumerant(value)?.requires)));
        }
        for Requirements { capabilities, .. } in needs {
            if let &[capability] = *capabilities {
                self.need(Some(capability));
            }
        }
        if self.capabilities.iter().any(|capability| capability.implies(Capability::Shader)) {
            self.stages = self.stages & Stages::SHADERS;
        }
    }

    fn need(&mut self, capability: Option<Capability>) {
        let new = capability.filter(|capability| !self.capabilities.contains(capability));
        self.capabilities.extend(new);
    }
}

/// Whether the host can share a value of this type as it is. An aggregate needs a layout first.
fn is_host_visible(cx: &Context, ty: Type) -> bool {
    let scalar = cx.lanes(cx.part_type(ty, 0).unwrap_or(ty)).0;
    let is_aggregate = matches!(cx.type_kind(ty), TypeKind::Array { .. } | TypeKind::Struct { .. });
    scalar != Type::BOOL && !is_aggregate && !cx.holds(ty, Contents::POINTER | Contents::GENERIC)
}

impl Domain {
    fn choices(&self) -> Vec<Choice> {
        match self {
            Self::Unknown => Vec::new(),
            Self::Types(set) => set.samples().into_iter().map(Choice::Type).collect(),
            Self::Words(set) => set.tried.iter().copied().map(Choice::Word).collect(),
        }
    }
}
