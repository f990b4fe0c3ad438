//! A module of the Kernel model. OpenCL runs it as it is, and the other devices run the shader that it becomes.
//!
//! That shader also names the arguments on every device, so that one launch serves them all.

use spirl_ir::spv::ExecutionModel;
use spirl_ir::{At, Env, Error, Func, Module, OpData, OpKind, Target};
use spirl_lower::{KernelArgument, Pipeline, kernel_arguments};

#[derive(Debug)]
pub struct Native {
    pub module: Module,
    /// Why only OpenCL can run it. The shader then has the arguments and no code.
    pub refusal: Option<Error>,
    /// How the shader takes the arguments of each kernel.
    arguments: Arguments,
}

impl Native {
    pub fn is(module: &Module) -> bool {
        module.is_kernel() && module.entry_points.iter().any(|entry| entry.model == ExecutionModel::Kernel)
    }

    /// Gives the shader too. If a kernel is `chosen`, the others have no say in it: they only keep their ids.
    pub fn new(module: Module, chosen: Option<&str>) -> Result<(Self, Module), Error> {
        let own = module.entry_points.iter().find(|entry| Some(&*entry.name) == chosen).map(|it| it.func);
        let mut alone = keeping_code(&module, |id| own.is_none_or(|own| own == id));
        if let Some(own) = own {
            module
                .entry_points
                .iter()
                .for_each(|it| *alone[it.func].modes_mut() = module[own].modes().to_vec());
        }
        let ((shader, arguments), refusal) = match to_shader(alone) {
            Ok(lowered) => (lowered, None),
            Err(error) => {
                (to_shader(keeping_code(&module, |_| false)).map_err(|_| error.clone())?, Some(error))
            }
        };
        Ok((Self { module, refusal, arguments }, shader))
    }

    pub fn arguments(&self, entry: Func) -> Vec<KernelArgument> {
        self.arguments.iter().find(|it| it.0 == entry).map(|it| it.1.clone()).unwrap_or_default()
    }
}

type Arguments = Vec<(Func, Vec<KernelArgument>)>;

fn to_shader(mut module: Module) -> Result<(Module, Arguments), Error> {
    module.retarget(Target::new(Env::VULKAN_1_2));
    let entries = module.entry_points.iter().map(|it| Ok((it.func, kernel_arguments(&module, it.func)?)));
    let arguments = entries.collect::<Result<_, Error>>()?;
    Pipeline::parse("lower-to-shader")?.run(&mut module).map(|()| (module, arguments))
}

fn keeping_code(module: &Module, has_code: impl Fn(Func) -> bool) -> Module {
    let mut empty = module.clone();
    for entry in
        module.entry_points.iter().filter(|it| !has_code(it.func) && !module[it.func].is_declaration())
    {
        let func = &mut empty[entry.func];
        let at = At::Before(func[func.entry()].first().expect("it has code"));
        let end = func.insert(at, OpData::new(OpKind::Return, &[]));
        func.erase_after(end);
        func.erase_later_blocks(func.body());
    }
    empty
}
