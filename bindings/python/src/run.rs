//! Runs a kernel on buffers of bytes. `spirl/_run.py` makes them from NumPy's arrays, and arrays from them.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyByteArray;
use spirl::run::{Buffer, Device, Interpreter, Kernel, Key, Launch, Number, NumberType, Output};
use spirl::{Error, ErrorKind};
use spirl_tasks::flags::{PassFlags, Selection};
use spirl_tasks::run::{DeviceFlags, NUMPY_TYPES, RunFlags};
use spirl_tasks::{Failure, Source};

use crate::arguments::Data;
use crate::{Keywords, detached, messages, task};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    running: RunFlags,
    #[command(flatten)]
    passes: PassFlags,
}

/// Opening a device takes far longer than a small run, so each stays open. Each has the process that opened it.
static DEVICES: Mutex<Vec<(DeviceFlags, Device, u32)>> = Mutex::new(Vec::new());

thread_local! {
    /// What a signal's handler has raised during a run, as `KeyboardInterrupt`.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

fn is_interrupted() -> bool {
    Python::attach(|py| py.check_signals()).map_err(|error| RAISED.set(Some(error))).is_err()
}

/// A buffer's key, NumPy's name for the type of its numbers or nothing for raw bytes, and its bytes.
type Given = (String, Option<String>, PyBackedBytes);

/// The same two, of a buffer after the run.
type Returned<'py> = (Option<&'static str>, Bound<'py, PyByteArray>);

#[derive(FromPyObject)]
pub enum Scalar {
    Bool(bool),
    Int(i128),
    Float(f64),
}

impl From<Scalar> for Number {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool(truth) => Self::Bool(truth),
            Scalar::Int(integer) => Self::Int(integer),
            Scalar::Float(float) => Self::Float(float),
        }
    }
}

/// Gives the buffers in the order in which they came, and what the kernel printed.
#[pyfunction]
#[pyo3(signature = (data, groups, buffers, push, spec, **options))]
pub fn run<'py>(
    py: Python<'py>,
    data: Data,
    groups: [u32; 3],
    buffers: Vec<Given>,
    push: Vec<(String, Vec<Scalar>)>,
    spec: Vec<(String, Scalar)>,
    options: Option<&Keywords>,
) -> PyResult<(Vec<Returned<'py>>, Vec<String>)> {
    let mut launch = Launch::new(groups);
    for (name, ty, bytes) in &buffers {
        launch = match ty {
            Some(ty) => launch.packed(key(name)?, number_type(name, ty)?, bytes.to_vec()),
            None => launch.buffer(key(name)?, &bytes[..]),
        };
    }
    for (name, numbers) in push {
        launch = launch.push_numbers(key(&name)?, numbers);
    }
    for (name, number) in spec {
        launch = launch.specialize(key(&name)?, number);
    }
    let outcome = task(py, data, options, |source, flags: &Flags| flags.run(&source, &launch));
    let (output, faults, has_signs) = RAISED.take().map_or(outcome, Err)?;
    messages(py, &faults)?;
    let returned = |(name, ty, _): &Given| {
        let key = key(name)?;
        let buffer = detached(py, || Ok(contents(output.buffer(key)?, ty.as_deref(), has_signs)?))?;
        Ok((buffer.0, PyByteArray::new(py, &buffer.1)))
    };
    Ok((buffers.iter().map(returned).collect::<PyResult<_>>()?, output.printed().to_vec()))
}

impl Flags {
    /// The output, what the sanitiser found, and whether the kernel's integers tell their signs, as OpenCL's don't.
    fn run(&self, source: &Source, launch: &Launch) -> Result<(Output, Vec<Failure>, bool), Failure> {
        let blame = |error| source.blame_op(error);
        let mut kernel = self.running.kernel(source, &self.passes.target)?;
        let pipeline = self.passes.asked_for(&self.passes.options(&Selection::default()));
        if !pipeline.passes().is_empty() {
            let mut module = self.passes.target.load(&source.input).map_err(|error| source.blame(error))?;
            kernel = pipeline
                .run(&mut module)
                .and_then(|()| Kernel::new(&module))
                .map_err(blame)?
                .compiled_from(&kernel);
        }
        let output = device(&self.running.device)?.run(&kernel, launch).map_err(blame)?;
        let faults = output.reports().iter().map(|report| blame(report.clone().into())).collect();
        Ok((output, faults, kernel.has_signs()))
    }
}

fn device(flags: &DeviceFlags) -> Result<Device, Failure> {
    let mut devices = DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    // A driver's threads are gone after a fork, and it would wait for them for ever.
    let is_forked = devices.iter().any(|(_, device, opener)| *opener != process && !device.is_interpreter());
    if is_forked && !flags.asks_for_interpreter() {
        let error = Error::new(ErrorKind::Device, "this process was forked from one that had used a driver");
        return Err(error
            .with_help("start workers by `multiprocessing.get_context(\"spawn\")`, or use threads")
            .into());
    }
    if let Some((_, device, _)) = devices.iter().find(|(own, ..)| own == flags) {
        return Ok(device.clone());
    }
    let device = flags.open(Interpreter::new().interrupt(is_interrupted), false)?;
    devices.push((flags.clone(), device.clone(), process));
    Ok(device)
}

fn key(text: &str) -> PyResult<Key> {
    spirl_tasks::run::key(text).map_err(PyValueError::new_err)
}

fn number_type(buffer: &str, name: &str) -> PyResult<NumberType> {
    let found = NUMPY_TYPES.iter().find(|(own, _)| *own == name).map(|&(_, ty)| ty);
    found.ok_or_else(|| {
        PyTypeError::new_err(format!("buffer `{buffer}` has the type {name}, which no kernel has"))
    })
}

/// A buffer that was given as numbers comes back as numbers: of the kernel's type, without its padding.
fn contents(
    buffer: &Buffer,
    given: Option<&str>,
    has_signs: bool,
) -> Result<(Option<&'static str>, Vec<u8>), Error> {
    let Some(given) = given else { return Ok((None, buffer.bytes().to_vec())) };
    let named = |wanted: &str| NUMPY_TYPES.iter().map(|it| it.0).find(|name| *name == wanted);
    if let Some(&(name, _)) = NUMPY_TYPES.iter().find(|(_, ty)| Some(*ty) == buffer.number_type()) {
        let signed = named(&name.replace('u', "i")).filter(|_| !has_signs && given.starts_with('i'));
        return Ok((Some(signed.unwrap_or(name)), buffer.packed()?));
    }
    let message = format!("buffer `{}` has numbers of several types, and this array has one", buffer.key());
    Err(Error::new(ErrorKind::Unsupported, message).with_help("pass a structured array, or bytes"))
}
