//! Refuses before the optimiser what `-O0` would refuse as invalid, since the optimiser may remove the fault, or
//! the names that tell of it.
//!
//! A module that is valid as it is passes at once. In any other the fault may be one that legalisation converts, so
//! a copy is legalised to see.

use super::passes::{CHECK_VALIDITY, MERGE_BUILT_INS, MOVE_BETWEEN_APIS};
use crate::legalize::hlsl::dead::try_flattened;
use crate::legalize::validity::{check_validity, is_valid_already};
use crate::manager::{Analyses, BuiltInPass, Changed, Pass, Pipeline};
use spirl_ir::{Api, Error, Module};

/// The passes that refuse declarations. The others may be able to do more once the optimiser has run.
static FINAL: [&BuiltInPass; 3] = [&MOVE_BETWEEN_APIS, &MERGE_BUILT_INS, &CHECK_VALIDITY];

pub(super) fn check_input(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    check_with(module, analyses, &Pipeline::new())
}

/// `host` are the passes that will run between the optimiser and legalisation.
pub(super) fn check_with(
    module: &Module,
    analyses: &mut Analyses,
    host: &Pipeline,
) -> Result<Changed, Error> {
    // Between shaders and kernels, every declaration is made anew.
    let changes_model = match module.env.api() {
        Api::Universal => false,
        api => module.is_kernel() != (api == Api::OpenCl),
    };
    if changes_model || is_valid_already(module, analyses) {
        return Ok(false);
    }
    let mut copy = module.clone();
    for pass in host.clone().then(Pipeline::legalize()).passes() {
        match Pipeline::new().push(pass.clone()).run(&mut copy) {
            Err(error) if FINAL.iter().any(|own| own.name == pass.name()) => return Err(error),
            Err(_) => break,
            Ok(()) => {}
        }
    }
    Ok(false)
}

/// The last check. What a stage may not reach is a fault only if it is still there in the flattened code.
pub(super) fn check_output(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    check_validity(module, analyses).or_else(|finding| match finding.is_of_stage {
        false => Err(finding.error),
        true => try_flattened(module, finding.error, |module| {
            Pipeline::legalize().skip(&Pass::of(&CHECK_VALIDITY)).run(module)?;
            check_validity(module, analyses).map_err(|finding| finding.error)
        }),
    })
}
