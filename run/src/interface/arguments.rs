//! Checks a launch against a kernel, and turns its names and numbers into bindings and bytes.

use super::buffers::{find_slot, unknown_key};
use super::contents::{buffers, lay_out, tail_length};
use super::slots::PushMember;
use super::{Address, BufferSlot, Form, Plan, Signs, Slots, Specialization, name_of};
use crate::launch::{Label, PushBlock};
use crate::{Buffer, DeviceBuffer, Key, Launch, NumberType, Sampler, list, misuse};
use spirl_ir::spv::Decoration;
use spirl_ir::{Error, GlobalKind, Module};

/// A launch in the terms of a device.
#[derive(Clone, Default)]
pub struct Arguments {
    pub groups: [u32; 3],
    pub buffers: Vec<Buffer>,
    /// For each buffer, the one on the device that has its bytes, if the launch did not bring them.
    pub residents: Vec<Option<DeviceBuffer>>,
    pub samplers: Vec<BoundSampler>,
    pub push_constants: Vec<u8>,
}

/// A sampler with its place.
#[derive(Clone, Copy)]
pub struct BoundSampler {
    address: Address,
    element: u32,
    pub sampler: Sampler,
}

impl Arguments {
    pub fn new(plan: &Plan, launch: &Launch) -> Result<Self, Error> {
        let slots = plan.original_slots.as_ref().unwrap_or(&plan.slots);
        let buffers = buffers(slots, launch)?;
        let residents = launch.buffers.iter().map(|(_, contents)| contents.resident().cloned()).collect();
        let push_constants = push_constants(slots, &buffers, launch)?;
        let samplers = samplers(slots, launch)?;
        let arguments = Self { groups: launch.groups, buffers, residents, samplers, push_constants };
        arguments.check_complete(&plan.slots).map(|()| arguments)
    }

    /// How many bytes a buffer has, until they are moved to a device.
    pub fn size_of(&self, at: usize) -> usize {
        self.residents[at].as_ref().map_or(self.buffers[at].bytes.len(), DeviceBuffer::size)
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
    fn check_complete(&self, slots: &Slots) -> Result<(), Error> {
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
pub fn check_element(slot: &BufferSlot, key: &Key, is_taken: bool) -> Result<(), String> {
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

/// In the order of their ids.
pub fn specializations(module: &Module, launch: &Launch) -> Result<Vec<Specialization>, Error> {
    let (cx, signs) = (&module.cx, Signs::of(module));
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
            bits: signs.convert(*number, ty).map_err(|error| fault(error.to_string()))?,
        });
    }
    all.sort_by_key(|constant| constant.id);
    Ok(all)
}

fn push_constants(slots: &Slots, buffers: &[Buffer], launch: &Launch) -> Result<Vec<u8>, Error> {
    let members = &slots.push_members;
    let (mut bytes, is_given) = push_block(slots, launch)?;
    let is_pushed =
        |member: &PushMember| buffers.iter().any(|it| it.slot.address == Address::Pushed(member.offset));
    let mut is_set: Vec<_> = members.iter().map(is_pushed).collect();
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
        // An OpenCL host has four numbers for a vector of three.
        let is_padded = slots.signs == Signs::Erased
            && matches!(shape.form, Form::Repeat { count: Some(3), .. })
            && (shape.numbers, numbers.len()) == (3, 4);
        let count = numbers.len() - usize::from(is_padded);
        tail_length(shape, count)
            .and_then(|_| {
                lay_out(shape, count, |at, ty| slots.signs.convert(numbers[at], ty), &mut bytes[*offset..])
            })
            .map_err(fault)?;
    }
    let is_missing = |&at: &usize| !is_set[at] && !is_given[at];
    let missing: Vec<_> = (0..members.len()).filter(is_missing).map(|at| described[at].clone()).collect();
    if slots.uses_push_constants && !missing.is_empty() {
        return Err(misuse(format!("these push constants are not given: {}", list(&missing))));
    }
    Ok(bytes)
}

/// The block as the launch gives it whole, and for each member whether that includes it.
fn push_block(slots: &Slots, launch: &Launch) -> Result<(Vec<u8>, Vec<bool>), Error> {
    let members = &slots.push_members;
    let end = |member: &PushMember| member.offset + member.shape.size as usize;
    let size = members.iter().map(end).max().unwrap_or(0);
    let mut bytes = vec![0; size.next_multiple_of(4)];
    let too_many = |given: usize, unit: &str, own: usize| {
        misuse(format!("{given} {unit} of push constants are given, and the kernel has {own}"))
    };
    let mut is_given = Vec::new();
    match &launch.push_block {
        PushBlock::Bytes(given) => {
            let given = given.as_ref().map_err(Error::clone)?;
            // A host's struct may be padded to the alignment of its largest member, or to that of a vector.
            let alignment = |member: &PushMember| match member.shape.form {
                Form::Number(ty) => ty.size(),
                _ => 16,
            };
            let padded = size.next_multiple_of(members.iter().map(alignment).fold(4, usize::max));
            if given.len() > padded && !launch.allows_unknown {
                return Err(too_many(given.len(), "bytes", size));
            }
            bytes.iter_mut().zip(given).for_each(|(byte, given)| *byte = *given);
            is_given.extend(members.iter().map(|member| end(member) <= given.len()));
        }
        PushBlock::Packed(given, own) => {
            let count = own.count_in(given).map_err(|why| misuse(format!("push constants: {why}")))?;
            let mut taken = 0;
            for (at, PushMember { name, offset, shape }) in members.iter().enumerate() {
                let bits = |index, ty| slots.signs.convert_packed((given, *own), taken + index, ty);
                let (wanted, left) = (shape.numbers as usize, count - taken);
                lay_out(shape, wanted.min(left), bits, &mut bytes[*offset..])
                    .map_err(|why| misuse(format!("push constant {}: {why}", describe(name, at))))?;
                is_given.push(wanted <= left);
                taken += wanted.min(left);
            }
            if taken < count && !launch.allows_unknown {
                return Err(too_many(count, "numbers", taken));
            }
        }
    }
    Ok((bytes, is_given))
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
