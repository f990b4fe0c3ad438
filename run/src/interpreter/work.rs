//! A launch that has been translated, and runs on buffers that outlive it.

use super::grid::Grid;
use super::memory::Pointer;
use super::program::{Home, Program, Region};
use super::translate::Source;
use super::{Interpreter, run_all};
use crate::interface::{Address, Arguments, Plan, aliases};
use crate::number::write_bits;
use crate::resident::{Memory, lock};
use crate::{DeviceBuffer, Output, foreign_work};
use spirl_ir::Error;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub struct Work {
    interpreter: Interpreter,
    plan: Arc<Plan>,
    grid: Grid,
    program: Program,
    buffers: Lender,
    representatives: Vec<usize>,
}

/// Arguments without bytes, and the bytes of each of their buffers, in one order for all threads that lock them.
struct Lender {
    arguments: Arguments,
    held: Vec<(usize, Arc<Mutex<Vec<u8>>>)>,
}

impl Lender {
    fn new(
        arguments: Arguments,
        buffers: &[DeviceBuffer],
        firsts: impl Iterator<Item = usize>,
    ) -> Result<Self, Error> {
        let held = firsts.map(|at| match &buffers[at].memory {
            Memory::Host(bytes) => Ok((at, bytes.clone())),
            _ => Err(foreign_work()),
        });
        let mut held = held.collect::<Result<Vec<_>, _>>()?;
        held.sort_by_key(|(_, bytes)| Arc::as_ptr(bytes));
        Ok(Self { arguments, held })
    }

    /// Gives `work` the arguments with their bytes, which it must leave there.
    fn lend<T>(&self, work: impl FnOnce(&mut Arguments) -> T) -> T {
        let mut locked: Vec<_> = self.held.iter().map(|(at, bytes)| (*at, lock(bytes))).collect();
        let mut swap = |arguments: &mut Arguments| {
            locked
                .iter_mut()
                .for_each(|(at, bytes)| std::mem::swap(&mut arguments.buffers[*at].bytes, bytes));
        };
        let mut arguments = self.arguments.clone();
        swap(&mut arguments);
        let result = work(&mut arguments);
        swap(&mut arguments);
        result
    }
}

impl Work {
    /// `buffers` has one for each of the arguments'.
    pub fn new(
        interpreter: Interpreter,
        plan: Arc<Plan>,
        arguments: &Arguments,
        buffers: &[DeviceBuffer],
    ) -> Result<Self, Error> {
        let grid = interpreter.grid(arguments.groups, plan.workgroup_size)?;
        let (representatives, mut arguments) =
            (aliases::representatives(&plan, arguments), arguments.clone());
        let plan = aliases::merged(plan, &mut arguments, &representatives)?;
        let is_lent =
            |&at: &usize| representatives[at] == at && plan.slots.reaches(arguments.buffers[at].slot.address);
        let lent: Vec<_> = (0..buffers.len()).filter(is_lent).collect();
        let buffers = Lender::new(arguments, buffers, lent.into_iter())?;
        let Plan { kernel, constants, slots, entry, .. } = &*plan;
        let source = Source {
            module: &kernel.module,
            entry: entry.func,
            constants,
            slots,
            is_binary: kernel.is_binary,
        };
        let program = buffers.lend(|arguments| source.translate(arguments, grid, interpreter))?;
        interpreter.require_whole_teams(&program, grid)?;
        Ok(Self { interpreter, plan, grid, program, buffers, representatives })
    }

    fn push_addresses(&self, arguments: &mut Arguments) {
        for (buffer, &first) in arguments.buffers.iter().zip(&self.representatives) {
            let has_it =
                |region: &Region| matches!(region.home, Home::Buffer { index, .. } if index == first);
            if let (Address::Pushed(offset), Some(region)) =
                (buffer.slot.address, self.program.regions.iter().position(has_it))
            {
                write_bits(&mut arguments.push_constants[offset..][..8], Pointer::to(region).0);
            }
        }
    }

    /// Runs it, and adds what there is to tell to `output`.
    fn run(&self, output: &mut Output) -> Result<(), Error> {
        self.buffers.lend(|arguments| {
            self.push_addresses(arguments);
            let mut machine = self.interpreter.machine(&self.program, self.grid, arguments);
            let start = Instant::now();
            let reports = run_all(&mut machine, &self.plan.kernel.module, &self.program);
            output.time += start.elapsed();
            machine.state.memory.finish(&self.program.regions, arguments);
            *output.ops.get_or_insert(0) += machine.ops;
            let totals = output.volatile.get_or_insert([0; 2]);
            totals.iter_mut().zip(machine.volatile).for_each(|(total, count)| *total += count);
            output.printed.extend(machine.printed);
            reports.map(|reports| output.reports.extend(reports))
        })
    }
}

pub fn submit(works: &[&Work]) -> Result<Output, Error> {
    let mut output = Output::new(Default::default());
    works.iter().try_for_each(|work| work.run(&mut output)).map(|()| output)
}
