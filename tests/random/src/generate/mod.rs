//! Makes a compute kernel from a seed. It ends, has no race, and never depends on what is undefined.
//!
//! A kernel is a tree of *statements*, each of which adds a few ops and leaves values and pointers for
//! later ones. What nothing has used by the end of a block is mixed into the invocation's word of a trace
//! buffer, so that most ops count. Each seed has its own weights for the statements and its own few types:
//! a narrow program meets a rare shape sooner than an even mix does (Groce et al., "Swarm Testing").

mod addresses;
mod arithmetic;
mod carriers;
mod composites;
mod control;
mod descriptors;
mod domains;
mod features;
mod functions;
mod graphs;
mod idioms;
mod images;
mod interface;
mod loops;
mod marks;
mod memory;
mod table;
mod together;
mod topology;
mod traps;
mod values;

pub use features::Feature;
pub use table::drawn_kinds;

use control::Target;
use fastrand::Rng;
use functions::Helper;
use interface::Interface;
use memory::Place;
use spirl::ir::{At, Block, Context, Function, Line, Location, LocationData, Op, OpData, OpKind};
use spirl::run::Launch;
use spirl::{Env, Func, Module, Type, Value};

/// Which sort of program a seed gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// Anything that the IR defines. Every second one is portable.
    Mixed,
    /// Only what every device must compute bit for bit.
    Portable,
    /// One large free-form graph, portable too. It is irreducible if the seed is a multiple of 3.
    Graph,
    /// Portable, and fit for OpenCL: without subgroup ops, for which the driver chooses a size unasked, and
    /// without `f16`, which PoCL offers and has no functions for.
    Plain,
}

/// A kernel with its inputs.
#[derive(Clone)]
pub struct Program {
    pub module: Module,
    pub launch: Launch,
    /// Whether a device must give the interpreter's result.
    pub is_portable: bool,
    pub features: Vec<Feature>,
}

impl Program {
    pub fn new(family: Family, seed: u64) -> Self {
        Self::with(family, seed, Feature::USUAL)
    }

    /// The program of a seed, with some of these features.
    pub fn with(family: Family, seed: u64, features: &[Feature]) -> Self {
        // Neighbouring seeds would start the generator with neighbouring states.
        let mut rng = Rng::with_seed(seed ^ (family as u64) << 60).fork();
        let mut style = Style::new(&mut rng, family != Family::Mixed || seed.is_multiple_of(2));
        // Features draw from a stream of their own, so a program without any is the same whatever is on offer.
        let mut apart = Rng::with_seed(!seed).fork();
        style.draw_features(&mut apart, if family == Family::Plain { &[] } else { features });
        if family == Family::Plain {
            style.has_subgroup_ops = false;
            style.scalars.retain(|&ty| ty != Type::F16);
        }
        let (mut module, interface) = Interface::new(&mut rng, &style);
        let launch = style.bind(&mut apart, Interface::launch(&mut rng));
        let main = module.entry_points[0].func;
        let frame = Frame::new(&mut module, main);
        let mut generator =
            Generator { rng, module, style, interface, types: Vec::new(), helpers: Vec::new(), frame };
        generator.choose_types();
        generator.declare_privates();
        match family {
            Family::Graph => generator.graph_kernel(main, seed.is_multiple_of(3)),
            _ => generator.kernel(main),
        }
        let Style { is_portable, features, .. } = generator.style;
        Self { module: generator.module, launch, is_portable, features }
    }
}

type Statement = fn(&mut Generator);

/// What a statement needs of the place where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Nothing,
    /// That it may change memory.
    Effects,
    /// Room for one more level.
    Depth,
}

/// Each statement with its usual weight. One that finds nothing to work on adds nothing.
const STATEMENTS: &[(Statement, u32, Needs)] = &[
    (Generator::any_row, 6, Needs::Nothing),
    (Generator::algebra, 6, Needs::Nothing),
    (Generator::float_algebra, 2, Needs::Nothing),
    (Generator::repeat_earlier_op, 2, Needs::Nothing),
    (Generator::rearrange, 5, Needs::Nothing),
    (Generator::some_lanes, 1, Needs::Nothing),
    (Generator::constant_table, 2, Needs::Nothing),
    (Generator::either_pointer, 1, Needs::Nothing),
    (Generator::declare_local, 3, Needs::Nothing),
    (Generator::idiom, 7, Needs::Nothing),
    (Generator::load, 5, Needs::Nothing),
    (Generator::subgroup_op, 4, Needs::Nothing),
    (Generator::subgroup_op_apart, 5, Needs::Nothing),
    (Generator::guarded_hazard, 2, Needs::Nothing),
    (Generator::guards_in_a_row, 2, Needs::Nothing),
    (Generator::local_through_cases, 1, Needs::Nothing),
    (Generator::nested_ifs, 1, Needs::Effects),
    (Generator::store_on_some_paths, 2, Needs::Effects),
    (Generator::store, 6, Needs::Effects),
    (Generator::store_between_loads, 2, Needs::Effects),
    (Generator::copy, 1, Needs::Effects),
    (Generator::copy_record, 1, Needs::Effects),
    (Generator::write_before_read, 1, Needs::Effects),
    (Generator::atomic, 1, Needs::Effects),
    (Generator::exchange, 3, Needs::Effects),
    (Generator::call, 5, Needs::Nothing),
    (Generator::guard, 5, Needs::Nothing),
    (Generator::dead_end, 1, Needs::Depth),
    (Generator::branch, 6, Needs::Depth),
    (Generator::switch, 2, Needs::Depth),
    (Generator::scope, 2, Needs::Depth),
    (Generator::counted_loop, 4, Needs::Depth),
];

const MAX_DEPTH: u32 = 6;

/// What holds for a whole program.
struct Style {
    env: Env,
    /// Floats are then small whole numbers, which no rounding or fast-math flag can change. Otherwise they
    /// are anything, and strict.
    is_portable: bool,
    has_barriers: bool,
    has_subgroup_ops: bool,
    has_addresses: bool,
    has_lines: bool,
    /// How many bodies in a hundred are free form.
    free_form: u32,
    scalars: Vec<Type>,
    weights: Vec<u32>,
    features: Vec<Feature>,
}

impl Style {
    fn new(rng: &mut Rng, is_portable: bool) -> Self {
        let env = pick(rng, &[Env::VULKAN_1_0, Env::VULKAN_1_1, Env::VULKAN_1_2, Env::VULKAN_1_3]);
        let mut scalars = vec![Type::U32, Type::BOOL];
        scalars.extend([Type::I32, Type::F32].into_iter().filter(|_| rng.u32(..3) > 0));
        let rare = [Type::U8, Type::I8, Type::U16, Type::I16, Type::U64, Type::I64, Type::F16, Type::F64];
        scalars.extend(rare.into_iter().filter(|_| rng.u32(..7) == 0));
        Self {
            env,
            is_portable,
            has_barriers: rng.u32(..4) == 0,
            has_subgroup_ops: env != Env::VULKAN_1_0 && rng.bool(),
            has_addresses: matches!(env, Env::VULKAN_1_2 | Env::VULKAN_1_3) && rng.u32(..3) == 0,
            has_lines: rng.u32(..8) == 0,
            free_form: pick(rng, &[0, 0, 8, 25]),
            scalars,
            weights: STATEMENTS.iter().map(|&(_, weight, _)| weight * pick(rng, &[0, 1, 1, 1, 4])).collect(),
            features: Vec::new(),
        }
    }
}

/// What may be done at some place. A nested body gets a copy, and narrows it.
#[derive(Clone, Copy, Default)]
struct Flow {
    /// The first of the frame's targets that a jump from here may name.
    floor: usize,
    /// Whether the whole workgroup gets here together, or none of it.
    is_converged: bool,
    allows_subgroup_ops: bool,
    /// Whether memory must stay as it is, which lets passes remove or flatten the code.
    is_pure: bool,
    /// How often this place may run in one call.
    trips: u32,
    depth: u32,
}

/// What later ops can use.
#[derive(Clone, Default)]
struct Scope {
    values: Vec<Known>,
    places: Vec<Place>,
}

#[derive(Clone, Copy)]
struct Known {
    value: Value,
    ty: Type,
    is_used: bool,
}

/// The function being made.
struct Frame {
    func: Func,
    block: Block,
    /// The invocation's index, and the pointer to its word of the trace.
    index: Value,
    trace: Value,
    scope: Scope,
    targets: Vec<Target>,
    flow: Flow,
    /// How many statements it may still get.
    budget: u32,
    most_trips: u32,
    has_subgroup_ops: bool,
}

impl Frame {
    fn new(module: &mut Module, func: Func) -> Self {
        let unset = module.cx.undef(Type::U32);
        Self {
            func,
            block: module[func].entry(),
            index: unset,
            trace: unset,
            scope: Scope::default(),
            targets: Vec::new(),
            flow: Flow { trips: 1, ..Flow::default() },
            budget: 0,
            most_trips: 1,
            has_subgroup_ops: false,
        }
    }
}

struct Generator {
    rng: Rng,
    module: Module,
    style: Style,
    interface: Interface,
    /// The types that variables, parameters and results have.
    types: Vec<Type>,
    helpers: Vec<Helper>,
    frame: Frame,
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}

impl Generator {
    fn statements(&mut self, most: u32) {
        for _ in 0..most {
            let Some(budget) = self.frame.budget.checked_sub(1) else { return };
            self.frame.budget = budget;
            let before = self.func().op_count();
            for _ in 0..4 {
                if self.func().op_count() == before {
                    self.statement();
                }
            }
        }
    }

    fn statement(&mut self) {
        let plain = STATEMENTS.iter().zip(&self.style.weights).map(|(row, &weight)| (row.0, weight, row.2));
        let special = features::STATEMENTS.iter().filter(|row| self.style.has(row.0));
        let mut all = plain.chain(special.map(|&(_, statement, weight, needs)| (statement, weight, needs)));
        let mut rest = self.rng.u32(..all.clone().map(|row| row.1).sum::<u32>().max(1));
        let drawn = all.find(|row| rest.checked_sub(row.1).map(|less| rest = less).is_none());
        let Flow { is_pure, depth, .. } = self.frame.flow;
        if let Some((statement, _, needs)) = drawn
            && !(needs == Needs::Effects && is_pure || needs == Needs::Depth && depth >= MAX_DEPTH)
        {
            statement(self);
        }
    }

    /// A variable that a feature has declared.
    fn declared(&self, name: &str) -> Value {
        let cx = &self.module.cx;
        let is_named = |&value: &Value| cx.global(value).name.is_some_and(|it| cx.name(it) == name);
        cx.declared().find(is_named).expect("its feature declares it")
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.below(100) < percent
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.rng.u32(..bound)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        pick(&mut self.rng, items)
    }

    fn cx(&mut self) -> &mut Context {
        &mut self.module.cx
    }

    fn func(&mut self) -> &mut Function {
        &mut self.module[self.frame.func]
    }

    fn type_of(&self, value: Value) -> Type {
        self.module[self.frame.func].type_of(&self.module.cx, value)
    }

    fn insert(&mut self, data: OpData) -> Op {
        let (at, location, data) = (At::End(self.frame.block), self.location(), self.aligned(data));
        self.func().insert(at, data.located(location))
    }

    fn location(&mut self) -> Location {
        if !self.style.has_lines || self.chance(20) {
            return Location::NONE;
        }
        let line = Line { file: self.cx().string("random.comp"), line: 1 + self.below(3), column: 0 };
        self.cx().add_location(LocationData { line: Some(line), ..LocationData::default() })
    }

    fn op(&mut self, kind: OpKind, ty: Type, operands: &[Value]) -> Value {
        self.op_with(kind, ty, operands, &[])
    }

    fn op_with(&mut self, kind: OpKind, ty: Type, operands: &[Value], literals: &[u32]) -> Value {
        let literals = self.cx().intern_literals(literals);
        let op = self.insert(OpData::new(kind, operands).with_literals(literals));
        self.func().add_result(op, ty)
    }

    /// An op on a value and a constant of its type, with a result of that type.
    fn op_by(&mut self, kind: OpKind, value: Value, bits: u64) -> Value {
        let ty = self.type_of(value);
        let constant = self.splat(ty, bits);
        self.op(kind, ty, &[value, constant])
    }

    /// Compares a scalar with a constant.
    fn test(&mut self, kind: OpKind, value: Value, bits: u64) -> Value {
        let constant = self.splat(self.type_of(value), bits);
        self.op(kind, Type::BOOL, &[value, constant])
    }

    fn effect(&mut self, kind: OpKind, operands: &[Value]) {
        self.insert(OpData::new(kind, operands));
    }
}
