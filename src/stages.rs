//! Compiles the stages of one graphics pipeline together.

use crate::Options;
use spirl_ir::spv::ExecutionModel;
use spirl_ir::{Error, ErrorKind, Module};
use spirl_lower::{Neighbours, Pipeline};

/// Compiles the stages that run together, each a module with one entry point, and gives their words in the same order.
///
/// An input that no output matches is an error. A constant output is put where the next stage reads it. An output
/// that the next stage does not read goes, and so does, at a level that optimises, all that computes it. The
/// results fit only each other. An error comes with the position of the module that it is about.
///
/// ```no_run
/// use spirl::{Level, Options};
///
/// let mut stages = [spirl::load(&std::fs::read("sky.vert.spv")?)?, spirl::load(&std::fs::read("sky.frag.spv")?)?];
/// let words = spirl::compile_stages(&mut stages, &Options::new().level(Level::Speed)).map_err(|(_, error)| error)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compile_stages(stages: &mut [Module], options: &Options) -> Result<Vec<Vec<u32>>, (usize, Error)> {
    let blame = |index: usize| move |error| (index, error);
    let (structurize, optimize) =
        (Pipeline::parse("structurize").map_err(blame(0))?, options.optimizing_passes());
    let leading = options.leading_passes().then(structurize).then(options.admitting_passes());
    for (index, module) in stages.iter_mut().enumerate() {
        options.admit(module).and_then(|()| leading.run(module)).map_err(blame(index))?;
    }
    let order = in_running_order(stages)?;
    let pairs = || order.windows(2).map(|pair| (pair[0], pair[1]));
    for (writer, reader) in pairs() {
        neighbours(stages, writer, reader).check().map_err(blame(reader))?;
    }
    for (index, module) in stages.iter_mut().enumerate() {
        optimize.run(module).map_err(blame(index))?;
    }
    // A constant may pass through several stages, and a value that is not read may have come through several.
    for (writer, reader) in pairs() {
        if neighbours(stages, writer, reader).forward_constants() {
            optimize.run(&mut stages[reader]).map_err(blame(reader))?;
        }
    }
    for (writer, reader) in pairs().rev() {
        if neighbours(stages, writer, reader).drop_unread().map_err(blame(reader))? {
            optimize.run(&mut stages[writer]).map_err(blame(writer))?;
        }
    }
    let closing = options.closing_passes();
    let finish = |(index, module): (usize, &mut Module)| {
        closing.run(module).and_then(|()| spirl_emit::emit(module)).map_err(blame(index))
    };
    stages.iter_mut().enumerate().map(finish).collect()
}

fn neighbours(stages: &mut [Module], writer: usize, reader: usize) -> Neighbours<'_> {
    let [writer, reader] = stages.get_disjoint_mut([writer, reader]).expect("no stage follows itself");
    Neighbours { writer, reader }
}

/// The stages that may come right after one.
fn successors(model: ExecutionModel) -> Option<&'static [ExecutionModel]> {
    Some(match model {
        ExecutionModel::Vertex => {
            &[ExecutionModel::TessellationControl, ExecutionModel::Geometry, ExecutionModel::Fragment]
        }
        ExecutionModel::TessellationControl => &[ExecutionModel::TessellationEvaluation],
        ExecutionModel::TessellationEvaluation => &[ExecutionModel::Geometry, ExecutionModel::Fragment],
        ExecutionModel::TaskEXT => &[ExecutionModel::MeshEXT],
        ExecutionModel::TaskNV => &[ExecutionModel::MeshNV],
        ExecutionModel::Geometry | ExecutionModel::MeshEXT | ExecutionModel::MeshNV => {
            &[ExecutionModel::Fragment]
        }
        ExecutionModel::Fragment => &[],
        _ => return None,
    })
}

fn in_running_order(stages: &[Module]) -> Result<Vec<usize>, (usize, Error)> {
    let misuse = |message: String| Error::new(ErrorKind::Misuse, message);
    let mut models = Vec::new();
    for (index, module) in stages.iter().enumerate() {
        match &module.entry_points[..] {
            [entry] if successors(entry.model).is_some() => models.push((index, entry.model)),
            [entry] => {
                return Err((
                    index,
                    misuse(format!("{} is not a stage of a graphics pipeline", entry.model)),
                ));
            }
            all => {
                let error =
                    misuse(format!("a stage is a module with one entry point, and this has {}", all.len()));
                return Err((index, error.with_help("compile it once for each entry point first")));
            }
        }
    }
    // SPIR-V numbers the others in the order in which they run.
    models.sort_by_key(|&(_, model)| (model == ExecutionModel::Fragment, model.0));
    for pair in models.windows(2) {
        let ((_, first), (index, second)) = (pair[0], pair[1]);
        if !successors(first).is_some_and(|next| next.contains(&second)) {
            return Err((index, misuse(format!("a {second} stage can't follow a {first} stage"))));
        }
    }
    Ok(models.into_iter().map(|(index, _)| index).collect())
}
