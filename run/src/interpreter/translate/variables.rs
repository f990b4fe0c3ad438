//! Gives each variable, buffer, image and sampler a region of memory, and its first contents.

use super::{Translator, cannot_run};
use crate::beyond_limit;
use crate::interface::{Address, Arguments, Layout, Shape, Slots, is_block, name_of};
use crate::interpreter::memory::{MAX_REGIONS, Pointer, REGION_STRIDE};
use crate::interpreter::program::{Contents, Home, Region, Rows, Step};
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass};
use spirl_ir::{Error, GlobalKind, Name, Type, TypeKind, Value};
use std::sync::Arc;

impl Translator<'_> {
    pub(super) fn module_variables(&mut self, slots: &Slots, arguments: &Arguments) -> Result<(), Error> {
        let cx = self.cx;
        self.add_region("nothing".into(), 0, Home::Workgroup)?;
        for (index, buffer) in arguments.buffers.iter().enumerate() {
            if matches!(buffer.slot.address, Address::Pushed(_)) {
                self.add_buffer(arguments, index)?;
            }
        }
        for slot in slots.samplers.iter().filter(|slot| slot.is_used) {
            for (element, bound) in arguments.samplers_of(slot.address).enumerate() {
                let region =
                    self.add_region(format!("sampler {element} of {}", slot.describe()), 0, Home::Constant)?;
                let region = &mut self.program.regions[region];
                (region.binding, region.contents) = (Some(slot.address), Contents::Sampler(bound.sampler));
            }
        }
        let mut firsts = Vec::new();
        for slot in slots.buffers.iter().filter(|slot| slot.is_used) {
            firsts.push((slot.address, self.program.regions.len()));
            arguments
                .bound_to(slot.address)
                .into_iter()
                .try_for_each(|index| self.add_buffer(arguments, index))?;
        }
        let mut pointees =
            slots.variables.iter().filter_map(|&variable| cx.as_pointer(cx.global(variable).ty));
        self.has_workgroup_blocks =
            pointees.any(|(storage, ty)| storage == StorageClass::Workgroup && is_block(cx, ty));
        let mut shared_blocks = None;
        for &variable in &slots.variables {
            let global = cx.global(variable);
            let (storage, ty) = cx.as_pointer(global.ty).ok_or_else(|| cannot_run("untyped variables"))?;
            let initializer = global.kind.operands().first().copied();
            let region = match storage {
                StorageClass::StorageBuffer | StorageClass::Uniform => {
                    let address = Address::of(cx, global).expect("each buffer in use has a binding");
                    // The buffers of an array are regions in a row.
                    if let TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } =
                        *cx.type_kind(ty)
                    {
                        let (block, count) =
                            (self.shapes.of(element, Layout::Explicit)?, arguments.bound_to(address).len());
                        self.global_pointees
                            .insert(variable, Shape::repeat(block, Some(count as u64), Some(REGION_STRIDE)));
                    }
                    firsts.iter().find(|first| first.0 == address).expect("each buffer in use has a slot").1
                }
                StorageClass::UniformConstant => self.handles(variable, ty)?,
                StorageClass::PushConstant => self.add_region(
                    "the push constants".into(),
                    arguments.push_constants.len() as u64,
                    Home::PushConstants,
                )?,
                StorageClass::Workgroup if is_block(cx, ty) => {
                    self.workgroup_block(&mut shared_blocks, global.name, global.ty, initializer)?
                }
                StorageClass::Workgroup | StorageClass::Private => {
                    self.variable(global.name, global.ty, initializer)?
                }
                StorageClass::Input => self.input(variable)?,
                _ => return Err(cannot_run(format_args!("a kernel with {storage} variables"))),
            };
            let pointer = self.scalar(Some(Pointer::to(region).0))?;
            self.globals.insert(variable, [pointer].into());
        }
        Ok(())
    }

    fn add_buffer(&mut self, arguments: &Arguments, index: usize) -> Result<(), Error> {
        let buffer = &arguments.buffers[index];
        let home = Home::Buffer { index, is_writable: buffer.slot.is_writable };
        let (what, contents) = match buffer.slot.texels {
            Some(texels) => ("image", Contents::Image { texels, levels: buffer.levels.clone() }),
            None => ("buffer", Contents::Data),
        };
        let region = self.add_region(format!("{what} `{}`", buffer.key), buffer.bytes.len() as u64, home)?;
        let region = &mut self.program.regions[region];
        (region.binding, region.contents) = (Some(buffer.slot.address), contents);
        Ok(())
    }

    /// The region of a variable that holds `ty`: images, samplers or pairs of them, which have their regions.
    fn handles(&mut self, variable: Value, ty: Type) -> Result<usize, Error> {
        let (global, one) = (self.cx.global(variable), self.cx.one_descriptor(ty));
        let binding = Address::of(self.cx, global);
        let bound = self.program.regions.iter().enumerate().filter(|(_, region)| region.binding == binding);
        let (samplers, images): (Vec<_>, Vec<_>) =
            bound.partition(|(_, region)| region.home == Home::Constant);
        let regions = match self.cx.type_kind(one) {
            TypeKind::Sampler => samplers,
            TypeKind::Image(_) => images,
            _ => images.into_iter().zip(samplers).flat_map(<[_; 2]>::from).collect(),
        };
        let handles: Vec<_> = regions.into_iter().map(|(region, _)| Pointer::to(region).0).collect();
        if one != ty {
            let element = self.shapes.of(one, Layout::Packed)?;
            let count = handles.len() as u64 / element.numbers;
            self.global_pointees.insert(variable, Shape::repeat(element, Some(count), None));
        }
        let name = name_of(self.cx, global.name).map_or("a variable".into(), |name| format!("`{name}`"));
        let region = self.add_region(name, 8 * handles.len() as u64, Home::Constant)?;
        self.program.regions[region].contents = Contents::Handles(handles);
        Ok(region)
    }

    /// All laid-out blocks of workgroup memory are views of the same bytes.
    fn workgroup_block(
        &mut self,
        shared: &mut Option<usize>,
        name: Option<Name>,
        pointer: Type,
        initializer: Option<Value>,
    ) -> Result<usize, Error> {
        let Some(region) = *shared else {
            return Ok(*shared.insert(self.variable(name, pointer, initializer)?));
        };
        let size = self.pointee_of_type(pointer)?.size;
        self.reserve(size)?;
        let known = &mut self.program.regions[region].size;
        *known = (*known).max(size as usize);
        if initializer.is_some() {
            self.push(Step::Fresh { region, is_zeroed: true });
        }
        Ok(region)
    }

    fn input(&mut self, variable: Value) -> Result<usize, Error> {
        let global = self.cx.global(variable);
        let kind = self.cx.decoration_word(global.decorations, Decoration::BuiltIn).map(BuiltIn);
        let kind = kind.ok_or_else(|| cannot_run("a kernel with inputs that are not built in"))?;
        self.grid
            .built_in(kind, 0, 0)
            .ok_or_else(|| cannot_run(format_args!("a kernel that reads {kind}")))?;
        let (region, shape) =
            (self.variable(global.name, global.ty, None)?, self.pointee_of_type(global.ty)?);
        let results = self.new_rows(shape.numbers)?;
        self.push(Step::BuiltIn { kind, results: results.clone() });
        self.initialize(region, &shape, &results).map(|()| region)
    }

    /// The region of a variable that begins its life at this point of the program.
    pub(super) fn variable(
        &mut self,
        name: Option<Name>,
        pointer: Type,
        initializer: Option<Value>,
    ) -> Result<usize, Error> {
        let shape = self.pointee_of_type(pointer)?;
        let is_shared = self.cx.storage_class(pointer) == Some(StorageClass::Workgroup);
        let name = match (name_of(self.cx, name), is_shared) {
            (Some(name), _) => format!("`{name}`"),
            (None, true) => "workgroup memory".into(),
            (None, false) => "a variable".into(),
        };
        let region =
            self.add_region(name, shape.size, if is_shared { Home::Workgroup } else { Home::Invocation })?;
        let initializer = initializer.map(|value| self.func.resolve(value));
        let is_zeroed = matches!(
            initializer.and_then(|it| self.cx.global_kind(it)),
            Some(GlobalKind::Null | GlobalKind::Scalar(0))
        );
        self.push(Step::Fresh { region, is_zeroed });
        if let Some(value) = initializer.filter(|_| !is_zeroed) {
            let rows = self.rows(value)?;
            self.initialize(region, &shape, &rows)?;
        }
        Ok(region)
    }

    fn initialize(&mut self, region: usize, shape: &Shape, rows: &Rows) -> Result<(), Error> {
        let pointer = self.scalar(Some(Pointer::to(region).0))?;
        let access = self.access_to(pointer, shape, rows, StorageClass::Private, 0)?;
        self.push(Step::Store(access));
        Ok(())
    }

    fn add_region(&mut self, name: String, size: u64, home: Home) -> Result<usize, Error> {
        match home {
            Home::Invocation => self.reserve(size.saturating_mul(self.grid.lanes() as u64))?,
            Home::Workgroup => self.reserve(size)?,
            _ => {}
        }
        if self.program.regions.len() == MAX_REGIONS {
            return Err(beyond_limit(format!("the kernel has more than {MAX_REGIONS} variables")));
        }
        self.program.regions.push(Region {
            name,
            size: size as usize,
            home,
            binding: None,
            contents: Contents::Data,
        });
        Ok(self.program.regions.len() - 1)
    }

    /// The shape that a pointer points to.
    pub(super) fn pointee(&mut self, pointer: Value) -> Result<Arc<Shape>, Error> {
        let pointer = self.func.resolve(pointer);
        match self.pointees.get(&pointer).or(self.global_pointees.get(&pointer)) {
            Some(shape) => Ok(shape.clone()),
            None => self.pointee_of_type(self.type_of(pointer)),
        }
    }

    fn pointee_of_type(&mut self, pointer: Type) -> Result<Arc<Shape>, Error> {
        let (storage, ty) = self.cx.as_pointer(pointer).ok_or_else(|| cannot_run("untyped pointers"))?;
        let is_explicit = match storage {
            StorageClass::Function | StorageClass::Private | StorageClass::Input => false,
            StorageClass::Workgroup => self.has_workgroup_blocks,
            _ => true,
        };
        self.shapes.of(ty, if is_explicit { Layout::Explicit } else { Layout::Packed })
    }
}
