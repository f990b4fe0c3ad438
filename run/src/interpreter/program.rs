//! The flat form that the machine runs.
//!
//! A value is a list of *rows*, one for each of its numbers, and a row has a *lane* for each invocation
//! of the workgroup. Control flow is *labels*, at which lanes wait until the sweep over the steps gets there.

use super::arithmetic::Arithmetic;
use super::print::Format;
use crate::interface::{Address, Level, Texels};
use crate::{Fault, NumberType, Sampler};
use spirl_ir::spv::{BuiltIn, FPRoundingMode, GroupOperation, MemorySemantics, Scope};
use spirl_ir::{Func, Op, OpKind};
use std::rc::Rc;

pub type Row = usize;
pub type Rows = Rc<[Row]>;
pub type Label = usize;
/// The position of a step.
pub type At = usize;
/// Copies, as destination and source, to be made in order and in the active lanes alone.
pub type Moves = Box<[(Row, Row)]>;

#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    /// The op that each step came from.
    pub sites: Vec<Option<(Func, Op)>>,
    pub regions: Vec<Region>,
    /// The rows that never change, with their bits. Undef has none.
    pub constants: Vec<(Row, Option<u64>)>,
    pub row_count: usize,
    pub label_count: usize,
    /// The step at which a workgroup is done. It starts at the first.
    pub end: At,
    /// The parameters and the result of the function that runs first.
    pub params: Vec<Row>,
    pub result: Vec<Row>,
    /// The size of the smallest access to memory that invocations share.
    pub granule: usize,
}

/// The memory of one variable, buffer or image, or a sampler. A handle is a pointer to its region.
pub struct Region {
    /// For reports, such as "buffer `x`".
    pub name: String,
    pub size: usize,
    pub home: Home,
    /// Where the host has bound it. The elements of an array of descriptors share this.
    pub binding: Option<Address>,
    pub contents: Contents,
}

pub enum Contents {
    Data,
    Image {
        texels: Texels,
        levels: Vec<Level>,
    },
    Sampler(Sampler),
    /// Of a variable of images or samplers.
    Handles(Vec<u64>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// Each invocation has its own.
    Invocation,
    Workgroup,
    /// The launch's buffer of this number.
    Buffer {
        index: usize,
        is_writable: bool,
    },
    PushConstants,
    /// Samplers and handles, which nothing writes.
    Constant,
}

pub enum Step {
    /// The lanes that wait at `label` become the active ones, and will run `ops` ops of the IR before
    /// the next join. If there are none, the sweep goes on at `skip`.
    Join {
        label: Label,
        ops: u64,
        skip: At,
    },
    /// The end of a loop: goes back to `header` if lanes wait at `label`.
    Again {
        label: Label,
        header: At,
    },
    /// Each active lane takes the edge that `cases` gives for its selector, or else the first.
    /// The cases are sorted.
    Branch {
        selector: Row,
        cases: Box<[(u64, usize)]>,
        edges: Box<[Edge]>,
    },
    Jump(Edge),
    Call(At),
    Return,
    /// Ends the run: what follows is undefined for any lane that gets here.
    Stop(Fault, Box<str>),
    Copy(Moves),
    /// A pure op. It may also fill lanes that are not active: they get the result that they have, or
    /// one that they never read.
    Compute {
        arithmetic: Arithmetic,
        operands: Rows,
        results: Rows,
    },
    Select {
        condition: Row,
        if_true: Row,
        if_false: Row,
        result: Row,
    },
    BuiltIn {
        kind: BuiltIn,
        results: Rows,
    },
    /// A variable begins its life: with zeros, which count as written only if `is_zeroed`.
    Fresh {
        region: usize,
        is_zeroed: bool,
    },
    Chain(Box<Chain>),
    Load(Access),
    Store(Access),
    ArrayLength {
        pointer: Row,
        offset: u64,
        stride: u64,
        result: Row,
    },
    Atomic(Box<Atomic>),
    /// A memory barrier, and a control barrier too if it has an `execution` scope.
    Barrier {
        execution: Option<Scope>,
        semantics: MemorySemantics,
    },
    /// A number that a lane derives from its own operands and from which lanes of its subgroup are active.
    Query {
        query: Query,
        operands: Rows,
        result: Row,
    },
    Ballot {
        predicate: Row,
        results: Rows,
    },
    /// Copies from the lane of the subgroup whose id is in `source`.
    Gather {
        source: Row,
        moves: Moves,
    },
    Scan(Box<Scan>),
    MatrixPointers(Box<MatrixPointers>),
    MatrixProduct(Box<MatrixProduct>),
    Print(Box<Format>),
    TexelPointer(TexelPointer),
    ImageSize(ImageSize),
    ImageLevels {
        image: Row,
        result: Row,
    },
    Sample(Box<Sample>),
    Adjust {
        how: Adjustment,
        from: Row,
        to: Row,
    },
    /// Counts the numbers of a volatile access, for each lane whose `condition` is not 0.
    Volatile {
        condition: Row,
        numbers: u64,
        writes: bool,
    },
    /// Does nothing, and has the sanitiser check something.
    Promise(Promise),
}

#[derive(Clone, Copy)]
pub enum Adjustment {
    /// Leaves 16 bits of a number of this type.
    Relax(NumberType),
    /// Leaves what an image's format holds.
    Format(Texels),
    /// Makes the float of the type `ty` that is nearest to `exact` the one that the mode asks for.
    Round { mode: FPRoundingMode, exact: (NumberType, Row), ty: NumberType },
}

#[derive(Clone, Copy)]
pub enum Promise {
    /// The op's true result fits `ty`. An op of one operand has it twice.
    NoWrap {
        kind: OpKind,
        ty: NumberType,
        operands: [Row; 2],
    },
    /// The active lanes of each team of this size have the same bits.
    Uniform {
        row: Row,
        team: usize,
    },
    Aligned {
        pointer: Row,
        bytes: u64,
    },
    /// The pointers or handles of the active lanes lead to one element of an array of descriptors.
    OneDescriptor(Row),
}

/// The address of a texel, whose place is in rows of `i64`.
pub struct TexelPointer {
    pub image: Row,
    pub level: Row,
    pub place: Rows,
    pub result: Row,
}

pub struct ImageSize {
    pub image: Row,
    pub level: Row,
    pub results: Rows,
}

/// A read through a sampler. Floats are `f64` here, and offsets `i64`.
pub struct Sample {
    pub image: Row,
    pub sampler: Row,
    pub point: Rows,
    /// None, one, or one for each texel of a gather.
    pub offsets: Vec<Rows>,
    pub reading: Reading,
    pub results: Rows,
}

pub enum Reading {
    /// Filtered, at this level of detail.
    Level(Row),
    /// Filtered, at the level that the point's change along x and y gives, or at `least`.
    Gradients { along: [Rows; 2], least: Row },
    /// One channel of the four texels around the point.
    Gather { channel: Row },
}

impl Sample {
    pub fn operands(&self) -> Vec<Row> {
        let mut rows = [&[self.image, self.sampler][..], &self.point, &self.offsets.concat()].concat();
        match &self.reading {
            Reading::Level(row) | Reading::Gather { channel: row } => rows.push(*row),
            Reading::Gradients { along, least } => rows.extend(along.concat().iter().chain([least])),
        }
        rows
    }
}

pub struct Edge {
    pub label: Label,
    pub moves: Moves,
}

/// `base + offset`, and each index times its stride.
pub struct Chain {
    pub base: Row,
    pub offset: u64,
    pub indices: Vec<Index>,
    pub result: Row,
}

pub struct Index {
    pub row: Row,
    pub ty: NumberType,
    pub stride: u64,
    pub bound: Bound,
}

#[derive(Clone, Copy)]
pub enum Bound {
    Length(u64),
    /// Of a runtime array: only the end of the buffer limits it.
    NotNegative,
    /// Pointer arithmetic.
    None,
}

pub struct Access {
    pub pointer: Row,
    pub parts: Box<[Part]>,
    /// Whether barriers don't order it, which the Vulkan memory model makes the default.
    pub is_private: bool,
    /// The offset of a number that may be undef. clang stores a vector of three as one of four.
    pub padding: Option<u64>,
}

/// One number of a value in memory.
#[derive(Clone, Copy)]
pub struct Part {
    pub offset: u64,
    pub size: usize,
    pub row: Row,
}

pub struct Atomic {
    pub pointer: Row,
    pub size: usize,
    pub update: Update,
    /// Where the old value goes.
    pub result: Option<Row>,
    pub semantics: MemorySemantics,
}

pub enum Update {
    None,
    Set(Row),
    SetIfEqual { value: Row, comparator: Row },
    Combine(Arithmetic, Row),
}

#[derive(Clone, Copy)]
pub enum Query {
    Elect,
    /// The id of the first active lane.
    First,
    /// The ids of other lanes, from an operand.
    Xor,
    Up,
    Down,
    InQuad,
    AcrossQuad,
    Rotate {
        cluster: u64,
    },
    /// Questions about a ballot, which is the first four operands.
    OwnBit,
    Bit,
    Count(GroupOperation),
    Lowest,
    Highest,
}

/// A reduction or a prefix sum over the active lanes of each cluster, in the order of their ids.
pub struct Scan {
    pub combine: Arithmetic,
    pub identity: u64,
    pub operation: GroupOperation,
    pub cluster: usize,
    pub moves: Moves,
}

/// A cooperative matrix. Counting row by row, element `i` is in `rows[i / team]` of the team's lane `i % team`.
pub struct Matrix {
    pub rows: Rows,
    pub height: usize,
    pub width: usize,
    pub team: usize,
}

impl Matrix {
    /// The row and the lane of the team that hold an element.
    pub fn holder(&self, y: usize, x: usize) -> (Row, usize) {
        let index = y * self.width + x;
        (self.rows[index / self.team], index % self.team)
    }
}

/// Fills `result` with the address of each element of a matrix in memory.
pub struct MatrixPointers {
    pub base: Row,
    /// How many of `unit` bytes lie between rows, or between columns.
    pub stride: Row,
    pub unit: u64,
    pub element_size: u64,
    pub is_column_major: bool,
    pub result: Matrix,
}

/// `a * b + c`, on factors that have the type of the sum.
pub struct MatrixProduct {
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
    pub result: Matrix,
    pub multiply: Arithmetic,
    pub add: Arithmetic,
}
