//! What a call takes as operands: values and Rust literals, one at a time or in lists.

use smallvec::SmallVec;
use spirl_ir::grammar::OperandKind;
use spirl_ir::{Type, Value};

/// One operand, before its place has given a literal its type.
#[derive(Clone, Copy, Debug)]
pub enum Arg<'a> {
    Value(Value),
    Number(Number),
    Text(&'a str),
    Type(Type),
    Enumerant(OperandKind, u32),
}

/// A Rust literal.
#[derive(Clone, Copy, Debug)]
pub struct Number {
    /// The type that it has where nothing else gives it one.
    pub(super) natural: Type,
    /// An `f64`'s bits for a float, and otherwise the number, sign-extended if `natural` is signed.
    pub(super) bits: u64,
}

/// A list of operands.
#[derive(Default)]
pub struct ArgList<'a>(pub(super) SmallVec<[Arg<'a>; 4]>);

impl<'a> ArgList<'a> {
    #[inline(always)]
    fn of<const N: usize>(args: [Arg<'a>; N]) -> Self {
        let mut list = SmallVec::new();
        args.into_iter().for_each(|arg| list.push(arg));
        Self(list)
    }
}

/// What can be an operand: a [`Value`], or a Rust number or boolean.
///
/// A literal takes the type that its place asks for, and must fit it. Where nothing asks, an integer
/// keeps its Rust type and a float is an `f32`. In a path, a string names a member. In a generic op,
/// a string, a [`Type`] and the enumerants of [`spv`](spirl_ir::spv) stand for themselves.
///
/// Only spirl implements this trait.
pub trait Operand: Copy {
    #[doc(hidden)]
    fn arg(&self) -> Arg<'_>;
}

impl Operand for Value {
    #[inline]
    fn arg(&self) -> Arg<'_> {
        Arg::Value(*self)
    }
}

impl Operand for Type {
    fn arg(&self) -> Arg<'_> {
        Arg::Type(*self)
    }
}

impl Operand for &str {
    fn arg(&self) -> Arg<'_> {
        Arg::Text(self)
    }
}

impl Operand for (OperandKind, u32) {
    fn arg(&self) -> Arg<'_> {
        Arg::Enumerant(self.0, self.1)
    }
}

macro_rules! enumerated {
    ($name:ident) => {
        impl Operand for spirl_ir::spv::$name {
            fn arg(&self) -> Arg<'_> {
                Arg::Enumerant(OperandKind::$name, self.0)
            }
        }
    };
}

spirl_ir::for_each_enum!(enumerated);

macro_rules! numbers {
    ($($rust:ty => $natural:ident, $bits:expr;)*) => {$(
        impl Operand for $rust {
            #[inline]
            fn arg(&self) -> Arg<'_> {
                let bits: fn($rust) -> u64 = $bits;
                Arg::Number(Number { natural: Type::$natural, bits: bits(*self) })
            }
        }
    )*};
}

numbers! {
    bool => BOOL, u64::from;
    u8 => U8, u64::from;
    u16 => U16, u64::from;
    u32 => U32, u64::from;
    u64 => U64, u64::from;
    usize => U32, |number| number as u64;
    i8 => I8, |number| number as u64;
    i16 => I16, |number| number as u64;
    i32 => I32, |number| number as u64;
    i64 => I64, |number| number as u64;
    f32 => F32, |number| f64::from(number).to_bits();
    f64 => F32, f64::to_bits;
}

/// Any number of operands: `()`, one [`Operand`], or a tuple, array, slice or `Vec` of them.
///
/// Only spirl implements this trait.
pub trait Args {
    /// The same shape, holding a [`Value`] for each operand.
    type Values;

    #[doc(hidden)]
    fn args(&self) -> ArgList<'_>;

    #[doc(hidden)]
    fn values(count: usize, value: impl FnMut(usize) -> Value) -> Self::Values;
}

impl Args for () {
    type Values = ();
    #[inline]
    fn args(&self) -> ArgList<'_> {
        ArgList::default()
    }
    fn values(_: usize, _: impl FnMut(usize) -> Value) {}
}

impl<T: Operand> Args for T {
    type Values = Value;
    #[inline]
    fn args(&self) -> ArgList<'_> {
        ArgList::of([self.arg()])
    }
    fn values(_: usize, mut value: impl FnMut(usize) -> Value) -> Value {
        value(0)
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty => $values:ty, |$count:pat_param, $value:ident| $collect:expr;)*) => {$(
        impl<T: Operand, $($generics)*> Args for $list {
            type Values = $values;
            #[inline]
            fn args(&self) -> ArgList<'_> {
                ArgList(self.iter().map(T::arg).collect())
            }
            fn values($count: usize, $value: impl FnMut(usize) -> Value) -> $values {
                $collect
            }
        }
    )*};
}

lists! {
    [const N: usize] [T; N] => [Value; N], |_, value| std::array::from_fn(value);
    [] &[T] => Vec<Value>, |count, value| (0..count).map(value).collect();
    [] Vec<T> => Vec<Value>, |count, value| (0..count).map(value).collect();
    [] &Vec<T> => Vec<Value>, |count, value| (0..count).map(value).collect();
}

macro_rules! tuples {
    (@value $name:ident) => { Value };
    ($(($($name:ident $index:tt)*))*) => {$(
        impl<$($name: Operand),*> Args for ($($name,)*) {
            type Values = ($(tuples!(@value $name),)*);
            #[inline]
            fn args(&self) -> ArgList<'_> {
                ArgList::of([$(self.$index.arg()),*])
            }
            fn values(_: usize, mut value: impl FnMut(usize) -> Value) -> Self::Values {
                ($(value($index),)*)
            }
        }
    )*};
}

tuples! {
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}

/// A list of operands of mixed kinds that is put together at run time.
///
/// ```
/// use spirl::{Type, builder::MixedArgs};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// let lights = b.private("lights", b.zero(b.array(b.structure("Light", [("power", Type::F32)]), 4)));
/// b.compute("main", 1, || {
///     let path = MixedArgs::new().and(b.global_id(0)).and("power");
///     b.set(lights, path, 0.5);
/// });
/// # b.finish()?;
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MixedArgs(Vec<Kept>);

#[derive(Clone, Debug)]
enum Kept {
    Text(String),
    Other(Arg<'static>),
}

impl MixedArgs {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// The list with more operands at its end.
    pub fn and(mut self, more: impl Args) -> Self {
        self.0.extend(more.args().0.into_iter().map(|arg| match arg {
            Arg::Text(text) => Kept::Text(text.to_owned()),
            Arg::Value(value) => Kept::Other(Arg::Value(value)),
            Arg::Number(number) => Kept::Other(Arg::Number(number)),
            Arg::Type(ty) => Kept::Other(Arg::Type(ty)),
            Arg::Enumerant(kind, word) => Kept::Other(Arg::Enumerant(kind, word)),
        }));
        self
    }
}

impl Args for MixedArgs {
    type Values = Vec<Value>;
    fn args(&self) -> ArgList<'_> {
        let args = self.0.iter().map(|kept| match kept {
            Kept::Text(text) => Arg::Text(text),
            Kept::Other(arg) => *arg,
        });
        ArgList(args.collect())
    }
    fn values(count: usize, value: impl FnMut(usize) -> Value) -> Vec<Value> {
        (0..count).map(value).collect()
    }
}
