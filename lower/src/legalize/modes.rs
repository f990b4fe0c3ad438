//! Refuses an entry point without an execution mode that its stage must have, and that only its author can choose.

use crate::Changed;
use spirl_ir::analysis::size_constant;
use spirl_ir::spv::{ExecutionMode as M, ExecutionModel};
use spirl_ir::{Api, Error, ErrorKind, Module, Place};

const SIZES: &[M] = &[M::LocalSize, M::LocalSizeId, M::TileShadingRateQCOM];

/// An entry point needs a mode of each list.
fn demands(model: ExecutionModel) -> &'static [&'static [M]] {
    match model {
        ExecutionModel::Fragment => &[&[M::OriginUpperLeft, M::OriginLowerLeft]],
        ExecutionModel::Geometry => &[
            &[
                M::InputPoints,
                M::InputLines,
                M::InputLinesAdjacency,
                M::Triangles,
                M::InputTrianglesAdjacency,
            ],
            &[M::OutputPoints, M::OutputLineStrip, M::OutputTriangleStrip],
        ],
        ExecutionModel::MeshEXT => &[
            SIZES,
            &[M::OutputPoints, M::OutputLinesEXT, M::OutputTrianglesEXT],
            &[M::OutputVertices],
            &[M::OutputPrimitivesEXT],
        ],
        ExecutionModel::GLCompute | ExecutionModel::TaskEXT => &[SIZES],
        _ => &[],
    }
}

pub fn check_modes(module: &mut Module) -> Result<Changed, Error> {
    for entry in &module.entry_points {
        let is_met = |choices: &&&[M]| {
            module[entry.func].modes().iter().any(|mode| choices.contains(&mode.kind))
                || **choices == SIZES
                    && (module.env.api() != Api::Vulkan || size_constant(&module.cx).is_some())
        };
        if let Some(&choices) = demands(entry.model).iter().find(|choices| !is_met(choices)) {
            let shown = if choices == SIZES { &choices[..2] } else { choices };
            let modes = shown.iter().map(M::to_string).collect::<Vec<_>>().join(" or ");
            let message = format!("the {} entry point `{}` needs the mode {modes}", entry.model, entry.name);
            let function = Place::Function { name: entry.name.clone() };
            let place = module.cx.place(module[entry.func].location()).unwrap_or(function);
            return Err(Error::new(ErrorKind::Invalid, message).at(place));
        }
    }
    Ok(false)
}
