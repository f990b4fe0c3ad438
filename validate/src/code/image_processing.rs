//! Qualcomm's image processing, whose images come from variables that are decorated for it and for nothing else.

use crate::prelude::*;

pub(super) fn check(m: &Module, inst: &Inst) -> Verdict {
    let (op, value) = (inst.op, inst.arg(0));
    match op {
        op!(ImageSampleWeightedQCOM) => processed(m, inst.arg(2), Decoration::WeightTextureQCOM),
        op!(ImageBlockMatchSSDQCOM ImageBlockMatchSADQCOM ImageBlockMatchGatherSSDQCOM ImageBlockMatchGatherSADQCOM
            ImageBlockMatchWindowSSDQCOM ImageBlockMatchWindowSADQCOM) => {
            [inst.arg(0), inst.arg(2)].into_iter().try_for_each(|image| {
                if is!(inst, ImageBlockMatchWindowSSDQCOM ImageBlockMatchWindowSADQCOM) {
                    processed(m, image, Decoration::BlockMatchSamplerQCOM)?;
                }
                processed(m, image, Decoration::BlockMatchTextureQCOM)
            })
        }
        _ if !has!(m, TextureSampleWeightedQCOM TextureBlockMatchQCOM TextureBlockMatch2QCOM) => Ok(()),
        _ if (Opcode::ImageSampleImplicitLod..=Opcode::ImageWrite).contains(&op)
            || (Opcode::ImageSparseSampleImplicitLod..=Opcode::ImageSparseRead).contains(&op) =>
        {
            let special = [
                Decoration::WeightTextureQCOM,
                Decoration::BlockMatchTextureQCOM,
                Decoration::BlockMatchSamplerQCOM,
            ];
            let mut variables =
                [false, true].into_iter().filter_map(|of_sampler| source(m, value, of_sampler));
            ensure!(!variables.any(|variable| special.iter().any(|&kind| m.is_decorated(variable.id, kind))),
            ["SPV_QCOM_image_processing"]
            "%{value} is decorated for image processing, so {op} can't use it");
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The variable that an image or a sampler is loaded from.
fn source<'m, 'a>(m: &'m Module<'a>, value: u32, of_sampler: bool) -> Option<&'m Inst<'a>> {
    let def = m.def(value);
    let load = if is!(def, SampledImage) { m.def(def.arg(of_sampler.into())) } else { def };
    is!(load, Load).then(|| m.def(load.arg(0)))
}

fn processed(m: &Module, value: u32, decoration: Decoration) -> Verdict {
    let variable = source(m, value, decoration == Decoration::BlockMatchSamplerQCOM);
    ensure!(variable.is_some_and(|variable| m.is_decorated(variable.id, decoration)), ["SPV_QCOM_image_processing"]
        "%{value} must be loaded from a variable with {decoration}");
    Ok(())
}
