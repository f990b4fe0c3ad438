//! Checks a launch against a kernel, and turns its names and numbers into bindings and bytes.

use super::buffers::{find_slot, unknown_key};
use super::images;
use super::slots::PushMember;
use super::{Address, BufferSlot, Constants, Shape, Shapes, Slots, Specialization, name_of};
use crate::launch::{Contents, Label};
use crate::number::{read_bits, write_bits};
use crate::{Buffer, Image, Kernel, Key, Launch, Number, NumberType, Sampler, beyond_limit, list, misuse};
use spirl_ir::spv::Decoration;
use spirl_ir::{Context, Error, GlobalKind};

/// The most bytes in a buffer, which is what Vulkan can bind.
const MAX_BUFFER_BYTES: u64 = u32::MAX as u64;

/// A launch in the terms of a device. It also suits what passes make of the kernel.
#[derive(Clone, Default)]
pub struct Arguments {
    pub groups: [u32; 3],
    pub buffers: Vec<Buffer>,
    pub samplers: Vec<BoundSampler>,
    pub push_constants: Vec<u8>,
    pub specializations: Vec<Specialization>,
}

/// A sampler with its place.
#[derive(Clone, Copy)]
pub struct BoundSampler {
    address: Address,
    element: u32,
    pub sampler: Sampler,
}

impl Arguments {
    pub fn new(kernel: &Kernel, launch: &Launch) -> Result<Self, Error> {
        let module = kernel.interface();
        let entry = kernel.entry_point(module)?;
        let specializations = specializations(&module.cx, launch)?;
        let constants = Constants::new(module, &specializations);
        let slots = Slots::new(module, entry.func, &mut Shapes::new(&constants))?;
        let buffers = buffers(&slots, launch)?;
        let push_constants = push_constants(&slots, &buffers, launch)?;
        let samplers = samplers(&slots, launch)?;
        Ok(Self { groups: launch.groups, buffers, samplers, push_constants, specializations })
    }

    /// The buffers on one binding, in the order of their elements.
    pub fn bound_to(&self, address: Address) -> Vec<usize> {
        let mut bound: Vec<_> =
            (0..self.buffers.len()).filter(|&at| self.buffers[at].slot.address == address).collect();
        bound.sort_by_key(|&at| self.buffers[at].key.element);
        bound
    }

    /// The samplers on one binding, in the order of their elements.
    pub fn samplers_of(&self, address: Address) -> impl Iterator<Item = &BoundSampler> {
        self.samplers.iter().filter(move |bound| bound.address == address)
    }

    /// Refuses to leave anything that the kernel uses without its buffer, image or sampler.
    pub fn check_complete(&self, slots: &Slots) -> Result<(), Error> {
        let in_buffers = |slot: &BufferSlot| {
            gap(slot, self.bound_to(slot.address).iter().map(|&at| self.buffers[at].key.element).collect())
        };
        let in_samplers =
            |slot: &BufferSlot| gap(slot, self.samplers_of(slot.address).map(|it| it.element).collect());
        let (images, buffers): (Vec<_>, Vec<_>) =
            slots.buffers.iter().partition(|slot| slot.texels.is_some());
        let missing: [(_, Vec<_>); 3] = [
            ("buffer", buffers.into_iter().filter_map(in_buffers).collect()),
            ("image", images.into_iter().filter_map(in_buffers).collect()),
            ("sampler", slots.samplers.iter().filter_map(in_samplers).collect()),
        ];
        match missing.iter().find(|(_, slots)| !slots.is_empty()) {
            Some((what, slots)) => Err(misuse(format!("no {what} is given for {}", list(slots)))),
            None => Ok(()),
        }
    }
}

/// The first element that a slot in use lacks, if it has these, in order.
fn gap(slot: &BufferSlot, elements: Vec<u32>) -> Option<String> {
    let given = elements.iter().zip(0..).take_while(|&(&element, index)| element == index).count();
    let element = if slot.count == Some(1) { String::new() } else { format!("element {given} of ") };
    let is_short = (given as u64) < slot.count.unwrap_or(1) || given < elements.len();
    (slot.is_used && is_short).then(|| element + &slot.describe())
}

/// Refuses a key whose element has been given already, or is past the end of its array.
fn check_element(slot: &BufferSlot, key: &Key, is_taken: bool) -> Result<(), String> {
    match slot.count.filter(|&count| u64::from(key.element) >= count) {
        _ if is_taken => Err(format!("{} is given twice", slot.describe())),
        Some(count) => Err(format!("{} takes only {count}", slot.describe())),
        None => Ok(()),
    }
}

fn samplers(slots: &Slots, launch: &Launch) -> Result<Vec<BoundSampler>, Error> {
    let mut all: Vec<BoundSampler> = Vec::new();
    for &(ref key, sampler) in &launch.samplers {
        if launch.allows_unknown && !slots.samplers.iter().any(|slot| slot.has_key(key)) {
            continue;
        }
        let slot = find_slot("sampler", slots.samplers.iter(), key)?;
        let (address, element) = (slot.address, key.element);
        let is_taken = all.iter().any(|it| (it.address, it.element) == (address, element));
        check_element(slot, key, is_taken).map_err(|why| misuse(format!("sampler `{key}`: {why}")))?;
        all.push(BoundSampler { address, element, sampler });
    }
    all.sort_by_key(|bound| bound.element);
    Ok(all)
}

fn specializations(cx: &Context, launch: &Launch) -> Result<Vec<Specialization>, Error> {
    let known = cx.declared().filter_map(|value| {
        let global = cx.global(value);
        let id = cx.decoration_word(global.decorations, Decoration::SpecId)?;
        let ty = NumberType::of(cx, global.ty).filter(|_| matches!(global.kind, GlobalKind::Spec(_)))?;
        Some((name_of(cx, global.name), id, ty))
    });
    let known: Vec<_> = known.collect();
    let mut all: Vec<Specialization> = Vec::new();
    for (key, number) in &launch.constants {
        let Some(&(_, id, ty)) = known.iter().find(|(name, id, _)| is_key_of(key, name, *id)) else {
            if launch.allows_unknown {
                continue;
            }
            let described: Vec<_> = known.iter().map(|(name, id, _)| describe(name, *id as usize)).collect();
            let names = known.iter().filter_map(|(name, ..)| name.as_ref());
            return Err(unknown_key("specialisation constant", key, &described, names));
        };
        let fault = |why| misuse(format!("specialisation constant `{key}`: {why}"));
        if all.iter().any(|earlier| earlier.id == id) {
            return Err(fault("it is given twice".into()));
        }
        all.push(Specialization {
            id,
            ty,
            bits: ty.encode(*number).map_err(|error| fault(error.to_string()))?,
        });
    }
    Ok(all)
}

fn buffers(slots: &Slots, launch: &Launch) -> Result<Vec<Buffer>, Error> {
    let mut buffers: Vec<Buffer> = Vec::new();
    for (key, contents) in &launch.buffers {
        let what = if matches!(contents, Contents::Image(_)) { "image" } else { "buffer" };
        let slot =
            match (contents, launch.allows_unknown && !slots.buffers.iter().any(|slot| slot.has_key(key))) {
                (_, false) => find_slot(what, slots.buffers.iter(), key)?.clone(),
                (Contents::Bytes(_, ty), true) => BufferSlot::array(Address::Nowhere, *ty),
                (Contents::Zeros(_), true) => BufferSlot::array(Address::Nowhere, NumberType::U32),
                (Contents::Numbers(numbers) | Contents::Image(Image { numbers, .. }), true) => {
                    let has_floats = numbers.iter().any(|number| matches!(number, Number::Float(_)));
                    BufferSlot::array(
                        Address::Nowhere,
                        if has_floats { NumberType::F64 } else { NumberType::I64 },
                    )
                }
            };
        let fault = |why| misuse(format!("{what} `{key}`: {why}"));
        let is_same = |other: &Buffer| other.slot.address == slot.address && other.key.element == key.element;
        if slot.address != Address::Nowhere {
            check_element(&slot, key, buffers.iter().any(is_same)).map_err(fault)?;
        }
        let levels = match (contents, slot.texels) {
            (Contents::Image(image), Some(texels)) => images::levels(image, texels).map_err(fault)?,
            (Contents::Image(_), None) if slot.address != Address::Nowhere => {
                return Err(fault(format!("{} takes a buffer", slot.describe())));
            }
            (_, Some(_)) => return Err(fault(format!("{} takes an image", slot.describe()))),
            (_, None) => Vec::new(),
        };
        let shape = slot.shape();
        let mut bytes = match contents {
            Contents::Bytes(bytes, ty) => slot.check_type(key, *ty).map(|()| bytes.clone())?,
            Contents::Zeros(length) => zeros(key, shape.size_with(*length as u64))?,
            Contents::Numbers(numbers) | Contents::Image(Image { numbers, .. }) => {
                let mut bytes = zeros(key, shape.size_with(tail_length(shape, numbers).map_err(fault)?))?;
                lay_out(shape, numbers, &mut bytes).map_err(fault)?;
                bytes
            }
        };
        if let Some(texels) = slot.texels {
            for number in bytes.chunks_exact_mut(texels.number.size()) {
                write_bits(number, texels.keep(read_bits(number)));
            }
        }
        let least = slot.least_size.max(1);
        if (bytes.len() as u64) < least {
            return Err(fault(format!(
                "it has {} bytes, and the kernel needs at least {least}",
                bytes.len()
            )));
        }
        buffers.push(Buffer { key: key.clone(), slot, bytes, levels });
    }
    Ok(buffers)
}

fn zeros(key: &Key, size: u64) -> Result<Vec<u8>, Error> {
    if size > MAX_BUFFER_BYTES {
        let message = format!("buffer `{key}` would have {size} bytes, and the limit is {MAX_BUFFER_BYTES}");
        return Err(beyond_limit(message));
    }
    Ok(vec![0; size as usize])
}

fn push_constants(slots: &Slots, buffers: &[Buffer], launch: &Launch) -> Result<Vec<u8>, Error> {
    let members = &slots.push_members;
    let end = |member: &PushMember| member.offset + member.shape.size as usize;
    let size = members.iter().map(end).max().unwrap_or(0);
    let mut bytes = launch.push_bytes.clone();
    // A host's struct may be padded to the alignment of its largest member.
    if bytes.len() > size.next_multiple_of(16) && !launch.allows_unknown {
        return Err(misuse(format!(
            "{} bytes of push constants are given, and the kernel has {size}",
            bytes.len()
        )));
    }
    let is_pushed =
        |member: &PushMember| buffers.iter().any(|it| it.slot.address == Address::Pushed(member.offset));
    let mut is_set: Vec<_> = members.iter().map(is_pushed).collect();
    bytes.resize(size.next_multiple_of(4), 0);
    let described: Vec<_> =
        members.iter().enumerate().map(|(at, member)| describe(&member.name, at)).collect();
    for (key, numbers) in &launch.push_members {
        let Some(at) = members.iter().zip(0..).position(|(member, at)| is_key_of(key, &member.name, at))
        else {
            if launch.allows_unknown {
                continue;
            }
            let names = members.iter().filter_map(|member| member.name.as_ref());
            return Err(unknown_key("push constant", key, &described, names));
        };
        let fault = |why| misuse(format!("push constant `{key}`: {why}"));
        if std::mem::replace(&mut is_set[at], true) {
            return Err(fault("it is given twice".into()));
        }
        let PushMember { offset, shape, .. } = &members[at];
        tail_length(shape, numbers)
            .and_then(|_| lay_out(shape, numbers, &mut bytes[*offset..]))
            .map_err(fault)?;
    }
    let is_missing = |&at: &usize| !is_set[at] && end(&members[at]) > launch.push_bytes.len();
    let missing: Vec<_> = (0..members.len()).filter(is_missing).map(|at| described[at].clone()).collect();
    if slots.uses_push_constants && !missing.is_empty() {
        return Err(misuse(format!("these push constants are not given: {}", list(&missing))));
    }
    Ok(bytes)
}

/// How many elements of the runtime array these numbers fill, once the members before it have theirs.
fn tail_length(shape: &Shape, numbers: &[Number]) -> Result<u64, String> {
    let (given, fixed) = (numbers.len() as u64, shape.numbers);
    match (shape.tail().map_or(0, |(.., element)| element.numbers), given.checked_sub(fixed)) {
        (0, Some(0)) => Ok(0),
        (0, _) => Err(format!("it takes {fixed} numbers, not {given}")),
        (each, Some(rest)) if rest % each == 0 => Ok(rest / each),
        (each, _) if fixed == 0 => Err(format!("it takes a multiple of {each} numbers, not {given}")),
        (each, _) => Err(format!("it takes {fixed} numbers and then {each} for each element, not {given}")),
    }
}

fn lay_out(shape: &Shape, numbers: &[Number], bytes: &mut [u8]) -> Result<(), String> {
    let (mut numbers, mut result) = (numbers.iter(), Ok(()));
    shape.for_each_number(0, bytes.len() as u64, &mut |offset, ty| match numbers
        .next()
        .map(|&it| ty.encode(it))
    {
        Some(Ok(bits)) => write_bits(&mut bytes[offset as usize..][..ty.size()], bits),
        Some(Err(why)) if result.is_ok() => result = Err(why.to_string()),
        _ => {}
    });
    result
}

fn is_key_of(key: &Key, name: &Option<String>, number: u32) -> bool {
    key.element == 0
        && match &key.label {
            Label::Name(wanted) => name.as_ref() == Some(wanted),
            label => *label == Label::Number { set: 0, number },
        }
}

fn describe(name: &Option<String>, number: usize) -> String {
    name.as_ref().map_or(number.to_string(), |name| format!("`{name}` ({number})"))
}
