//! Random programs of casts, steps, stored pointers and byte copies, against a model on arrays of bytes.
//!
//! `SPIRL_UNTYPED_SEEDS=0..20000` says which are interpreted. One in twenty also runs on Vulkan.

use super::{ENV, compiled, devices};
use spirl::builder::{Access, Builder, Layout};
use spirl::run::{Kernel, Launch};
use spirl::spv::{Capability, StorageClass};
use spirl::{Level, Target, Type, Value};

const SIZE: u32 = 48;
const ROOTS: usize = 5;
const SLOTS: u32 = 3;
const TYPES: [(Type, u32); 5] =
    [(Type::U8, 1), (Type::U16, 2), (Type::U32, 4), (Type::I32, 4), (Type::U64, 8)];

/// A pointer in the program, and where the model says that it points.
#[derive(Clone, Copy)]
struct Place {
    pointer: Value,
    root: usize,
    at: u32,
}

struct Program<'b> {
    b: &'b Builder<'static>,
    state: u64,
    /// A buffer whose element `n` is `n`, to hide numbers from the optimiser.
    numbers: Value,
    roots: [Value; ROOTS],
    memory: [Vec<u8>; ROOTS],
    slots: Value,
    stored: Vec<(usize, u32)>,
    /// How many of [`TYPES`] it leaves out, and so how well its accesses are aligned.
    narrowest: usize,
    /// A function that gives the pointer some words on from another, by a loop.
    advance: Value,
}

impl Program<'_> {
    fn below(&mut self, bound: u32) -> u32 {
        self.state =
            self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as u32 % bound
    }

    fn number(&mut self, number: u32) -> Value {
        if self.below(2) == 0 { self.b.constant(Type::U32, number) } else { self.b.get(self.numbers, number) }
    }

    fn some_type(&mut self) -> (Type, u32) {
        TYPES[self.narrowest + self.below((TYPES.len() - self.narrowest) as u32) as usize]
    }

    /// A place with at least `room` bytes after it.
    fn place(&mut self, room: u32) -> Place {
        let b = self.b;
        let from = match self.below(7) {
            2 => {
                let (start, words) = (self.place(8), self.below(3));
                Place {
                    pointer: b.call(self.advance, (start.pointer, self.number(words))),
                    at: start.at + 4 * words,
                    ..start
                }
            }
            0 if !self.stored.is_empty() => {
                let slot = self.below(self.stored.len() as u32);
                let (root, at) = self.stored[slot as usize];
                Place { pointer: b.get(self.slots, self.number(slot)), root, at }
            }
            1 => {
                let (sides, choice) = ([self.place(0), self.place(0)], self.below(2));
                let pointer = b.select(b.eq(self.number(choice), 0), sides[0].pointer, sides[1].pointer);
                Place { pointer, ..sides[choice as usize] }
            }
            _ => {
                let root = self.below(ROOTS as u32) as usize;
                Place { pointer: b.generic(b.cast(self.roots[root], Type::U32)), root, at: 0 }
            }
        };
        let (ty, size) = self.some_type();
        // Whole steps keep what the place was off by, so they start from the nearest that is in reach.
        let (ty, size) = if from.at % size + room > SIZE { (Type::U8, 1) } else { (ty, size) };
        let steps = self.below((SIZE - room - from.at % size) / size + 1);
        let forward = b.offset(b.cast(from.pointer, ty), b.sub(self.number(steps), from.at / size));
        Place { pointer: b.cast(forward, Type::U32), at: from.at % size + steps * size, ..from }
    }

    fn bytes(&mut self, place: Place, count: u32) -> &mut [u8] {
        &mut self.memory[place.root][place.at as usize..][..count as usize]
    }

    fn statement(&mut self) {
        let (b, (ty, size)) = (self.b, self.some_type());
        match self.below(6) {
            0 | 1 => {
                let (from, to, change) = (self.place(size), self.place(size), self.below(100));
                b.store(b.cast(to.pointer, ty), b.xor(b.load(b.cast(from.pointer, ty)), change));
                let mut bytes = self.bytes(from, size).to_vec();
                bytes[0] ^= change as u8;
                self.bytes(to, size).copy_from_slice(&bytes);
            }
            2 => {
                let count = size * self.below(4);
                let (from, to) = (self.place(count), self.place(count));
                if from.root != to.root || from.at.abs_diff(to.at) >= count {
                    b.copy_bytes(to.pointer, from.pointer, self.number(count));
                    let bytes = self.bytes(from, count).to_vec();
                    self.bytes(to, count).copy_from_slice(&bytes);
                }
            }
            3 if self.narrowest == 0 => {
                let (count, byte) = (self.below(9), self.below(SIZE));
                let to = self.place(count);
                b.fill_bytes(to.pointer, self.number(byte), self.number(count));
                self.bytes(to, count).fill(byte as u8);
            }
            4 => {
                let (one, other, to) = (self.place(0), self.place(0), self.place(4));
                b.store(to.pointer, b.select(b.same_place(one.pointer, other.pointer), 1u32, 0u32));
                let is_same = (one.root, one.at) == (other.root, other.at);
                self.bytes(to, 4).copy_from_slice(&u32::from(is_same).to_le_bytes());
            }
            _ => {
                let (place, slot) = (self.place(0), self.below(SLOTS).min(self.stored.len() as u32));
                b.set(self.slots, self.number(slot), place.pointer);
                self.stored.resize(self.stored.len().max(slot as usize + 1), (0, 0));
                self.stored[slot as usize] = (place.root, place.at);
            }
        }
    }
}

/// The module, and the bytes that it must leave in `data`: those of the buffer itself, then those of the other roots.
fn generate(seed: u64, has_addresses: bool, data: &[u8]) -> (spirl::Module, Vec<u8>) {
    let (b, mut expected) = (Builder::new(ENV), Vec::new());
    let (numbers, buffer) =
        (b.buffer("numbers", Type::U32, Access::Read), b.buffer("data", Type::U32, Access::ReadWrite));
    let shared = b.workgroup("shared", b.array(Type::F32, SIZE / 4));
    let private = b.private("private", b.zero(b.array(b.vector(Type::U32, 4), SIZE / 16)));
    let far = match has_addresses {
        true => b.push_constants([("far", b.address(b.runtime_array(Type::U32), Layout::Std430))]),
        false => b.buffer("far", Type::U32, Access::ReadWrite),
    };
    let generic = b.pointer(StorageClass::Generic, Type::U32);
    let advance = b.function("advance", [generic, Type::U32], generic, |[start, words]| {
        let at = b.var(start);
        b.for_range(0, words, |_| b.store(at, b.offset(b.load(at), 1)));
        b.load(at)
    });
    b.compute("main", 1, || {
        let far = if has_addresses { b.generic(b.get(far, "far")) } else { far };
        let roots = [buffer, shared, private, b.var_of(b.array(Type::U64, SIZE / 8)), far];
        let slots = b.var_of(b.array(generic, SLOTS));
        let memory = std::array::from_fn(|root| data[root * SIZE as usize..][..SIZE as usize].to_vec());
        let narrowest = seed as usize % 3;
        let mut program = Program {
            b: &b,
            state: seed,
            numbers,
            roots,
            memory,
            slots,
            stored: Vec::new(),
            narrowest,
            advance,
        };
        let home = |root: usize| b.at(buffer, root as u32 * SIZE / 4);
        (1..ROOTS).for_each(|root| b.copy_bytes(roots[root], home(root), SIZE));
        (0..10).for_each(|_| program.statement());
        (1..ROOTS).for_each(|root| b.copy_bytes(home(root), roots[root], SIZE));
        expected = program.memory.concat();
    });
    (b.finish().unwrap(), expected)
}

#[test]
fn programs_leave_the_bytes_that_the_model_does() {
    let seeds = std::env::var("SPIRL_UNTYPED_SEEDS").unwrap_or("0..120".into());
    let (first, end) = seeds.split_once("..").expect("the seeds are a range");
    let data: Vec<u8> = (0..ROOTS as u32 * SIZE).map(|index| (index * 37 + 11) as u8).collect();
    let launch = Launch::new([1, 1, 1]).buffer("numbers", &Vec::from_iter(0..=SIZE)).buffer("data", &data);
    let launch = launch.buffer("far", &[0u8; SIZE as usize]);
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let [has_addresses, stores_bytes] = [seed % 13 % 2 == 0, seed % 7 % 2 == 0];
        let (module, expected) = generate(seed, has_addresses, &data);
        let mut allowed = vec![Capability::Int8, Capability::Int16, Capability::Int64];
        allowed.extend(has_addresses.then_some(Capability::PhysicalStorageBufferAddresses));
        if stores_bytes {
            allowed.extend([Capability::StorageBuffer8BitAccess, Capability::StorageBuffer16BitAccess]);
        }
        let mut target = Target::new(ENV);
        target.capabilities = Some(allowed);
        let words = compiled(&module, target, if seed % 11 < 5 { Level::None } else { Level::Speed });
        let as_given = devices()[0].run(&Kernel::new(&module).unwrap(), &launch).unwrap();
        assert_eq!(as_given.read::<u8>("data").unwrap(), expected, "program {seed} before it is compiled");
        let is_sample = seed.is_multiple_of(20);
        if is_sample {
            spirl_testkit::validate(&words, ENV.name());
        }
        for device in devices().iter().take(1 + usize::from(is_sample)) {
            let output = device.run(&Kernel::from_words(&words).unwrap(), &launch).unwrap();
            assert_eq!(output.read::<u8>("data").unwrap(), expected, "program {seed} on {device}");
        }
    }
}
