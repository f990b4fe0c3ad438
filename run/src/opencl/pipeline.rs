//! Lowers a compute shader to a kernel, and has the driver build it.

use super::{OpenCl, failed};
use crate::beyond_limit;
use crate::element::to_bytes;
use crate::interface::{Constants, Plan};
use opencl3::kernel::Kernel;
use opencl3::program::Program;
use spirl_ir::spv::Decoration;
use spirl_ir::{Env, Error, Module};
use spirl_lower::{KernelArgument, kernel_arguments};
use std::sync::{Arc, Mutex};

/// OpenCL C has no kernel `main`, which is what most shaders are called.
const KERNEL_NAME: &str = "spirl_kernel";

pub struct Pipeline {
    pub(super) device: Arc<OpenCl>,
    /// Its arguments are state, so one thread at a time may set them.
    pub(super) kernel: Mutex<Kernel>,
    pub(super) parameters: Vec<KernelArgument>,
    /// For each parameter that is a `local` pointer, the size of its memory.
    pub(super) local_bytes: Vec<Option<usize>>,
    pub(super) local: [usize; 3],
}

impl Pipeline {
    pub fn new(device: &Arc<OpenCl>, plan: &Plan) -> Result<Self, Error> {
        let (module, parameters) = match &plan.kernel.native {
            Some(native) => {
                let mut module =
                    specialized(&native.module, &Constants::new(&native.module, &plan.specializations));
                let parameters = native.arguments(plan.entry.func);
                module.entry_points.retain(|entry| entry.name == plan.entry.name);
                (module, parameters)
            }
            None => {
                let mut module = specialized(&plan.kernel.module, &plan.constants);
                module.entry_points = vec![plan.entry.clone()];
                module.entry_points[0].name = KERNEL_NAME.to_owned();
                let parameters = kernel_arguments(&module, plan.entry.func)?;
                (module, parameters)
            }
        };
        let name = module.entry_points[0].name.clone();
        let local_bytes = parameters.iter().map(|&parameter| local_bytes(plan, parameter)).collect();
        // OpenCL 3.0 made optional nearly all that 2.0 added, so 1.2's rules are those that every device has.
        let words = match compile(device, module.clone(), Env::OPENCL_1_2) {
            Err(_) if device.target.env != Env::OPENCL_1_2 => compile(device, module, device.target.env),
            words => words,
        };
        let kernel = build(device, &words?, &name)?;
        let most = kernel.get_work_group_size(device.device.id()).map_err(failed("describe the kernel"))?;
        if plan.invocations() > most as u64 {
            let (wanted, name) = (plan.invocations(), &device.name);
            let message =
                format!("a workgroup has {wanted} invocations, and {name} allows this kernel {most}");
            return Err(beyond_limit(message));
        }
        let local = plan.workgroup_size.map(|size| size as usize);
        Ok(Self { device: device.clone(), kernel: Mutex::new(kernel), parameters, local_bytes, local })
    }
}

fn compile(device: &OpenCl, mut module: Module, env: Env) -> Result<Vec<u32>, Error> {
    let mut target = device.target.clone();
    target.env = env;
    module.retarget(target);
    spirl_lower::Pipeline::legalize().run(&mut module)?;
    spirl_emit::emit(&module)
}

fn build(device: &OpenCl, words: &[u32], name: &str) -> Result<Kernel, Error> {
    let mut program =
        Program::create_from_il(&device.open()?.0, &to_bytes(words)?).map_err(failed("read the kernel"))?;
    let id = device.device.id();
    program.build(&[id], "").map_err(|error| {
        failed("build the kernel")(error).with_note(program.get_build_log(id).unwrap_or_default().trim())
    })?;
    // A kernel keeps its program alive.
    Kernel::create(&program, name).map_err(failed("find the kernel"))
}

fn local_bytes(plan: &Plan, parameter: KernelArgument) -> Option<usize> {
    let (KernelArgument::Local { spec_id }, cx) = (parameter, &plan.kernel.module.cx) else { return None };
    let has_id =
        |&value: &_| cx.decoration_word(cx.global(value).decorations, Decoration::SpecId) == Some(spec_id);
    let constant = cx.declared().find(has_id);
    constant.and_then(|it| plan.constants.bits(it, "a size").ok()).map(|bytes| bytes as usize)
}

/// The module with plain constants, since few drivers can specialise.
fn specialized(module: &Module, constants: &Constants) -> Module {
    let mut module = module.clone();
    module.cx = constants.cx.clone();
    let cx = &mut module.cx;
    for value in cx.declared().collect::<Vec<_>>() {
        let plain = constants.plain(value);
        if plain != value {
            let mut marks = cx.decorations(cx.global(value).decorations).to_vec();
            marks.retain(|mark| mark.kind != Decoration::SpecId);
            cx.declared_mut(value).decorations = cx.intern_decorations(&marks);
            cx.declared_mut(value).kind = cx.global(plain).kind.clone();
        }
    }
    module
}
