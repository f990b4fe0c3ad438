//! A module of the Kernel model. OpenCL runs it as it is, and the other devices run the shader that it becomes.
//!
//! That shader also names the arguments on every device, so that one launch serves them all.

use spirl_ir::spv::ExecutionModel;
use spirl_ir::{At, Env, Error, Module, OpData, OpKind, Target};
use spirl_lower::Pipeline;

#[derive(Debug)]
pub struct Native {
    pub module: Module,
    /// Why only OpenCL can run it. The shader then has the arguments and no code.
    pub refusal: Option<Error>,
}

impl Native {
    pub fn is(module: &Module) -> bool {
        module.is_kernel() && module.entry_points.iter().any(|entry| entry.model == ExecutionModel::Kernel)
    }

    /// Gives the shader too.
    pub fn new(module: Module) -> Result<(Self, Module), Error> {
        let (shader, refusal) = match to_shader(module.clone()) {
            Ok(shader) => (shader, None),
            Err(error) => (to_shader(without_code(&module)).map_err(|_| error.clone())?, Some(error)),
        };
        Ok((Self { module, refusal }, shader))
    }
}

fn to_shader(mut module: Module) -> Result<Module, Error> {
    module.retarget(Target::new(Env::VULKAN_1_2));
    Pipeline::parse("lower-to-shader")?.run(&mut module).map(|()| module)
}

fn without_code(module: &Module) -> Module {
    let mut empty = module.clone();
    for entry in module.entry_points.iter().filter(|entry| !module[entry.func].is_declaration()) {
        let func = &mut empty[entry.func];
        let at = At::Before(func[func.entry()].first().expect("it has code"));
        let end = func.insert(at, OpData::new(OpKind::Return, &[]));
        func.erase_after(end);
        func.erase_later_blocks(func.body());
    }
    empty
}
