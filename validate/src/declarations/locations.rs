//! The locations of a Vulkan shader's inputs and outputs.

use rustc_hash::FxHashMap;
use spirl_spec::rules::locations::{self as rules, Taken};

use super::entry_points::Entry;
use crate::prelude::*;

pub(super) const GRAPHICS: Models =
    Models::VERTEX.or(Models::TESSELLATION).or(Models::GEOMETRY).or(Models::FRAGMENT);

pub(super) fn check(m: &Module, entry: &Entry) -> Verdict {
    if !m.is_vulkan() {
        return Ok(());
    }
    let mut listed = entry.interface.to_vec();
    listed.sort_unstable();
    listed.dedup();
    // Patches, and the second source of blending, have locations of their own.
    let mut spaces = FxHashMap::default();
    for variable in listed.iter().map(|&id| m.def(id)).filter(|def| def.is_variable()) {
        let (id, class) = (variable.id, StorageClass(variable.arg(0)));
        if matches!(class, any!(StorageClass: Input Output)) {
            let is_second = class == StorageClass::Output
                && entry.model == Models::FRAGMENT
                && m.decoration(id, Decoration::Index) == Some(1);
            let taken = spaces.entry((class, is_second, m.is_decorated(id, Decoration::Patch))).or_default();
            let verdict =
                Placer { m, taken, variable: id, class }.place_variable(entry, m.data_type(variable));
            m.judge_if(entry.model.intersects(GRAPHICS), variable, verdict);
        }
    }
    Ok(())
}

struct Placer<'p, 'a> {
    m: &'p Module<'a>,
    taken: &'p mut Taken<u32>,
    variable: u32,
    class: StorageClass,
}

impl Placer<'_, '_> {
    fn place_variable(&mut self, entry: &Entry, mut ty: u32) -> Verdict {
        let (m, id) = (self.m, self.variable);
        if rules::is_arrayed(entry.model, self.class, |kind| m.is_decorated(id, kind)) {
            ty = m.element(ty);
        }
        if m.is_decorated(id, Decoration::BuiltIn)
            || m.has_built_in_members(ty)
            || m.is_decorated(id, Decoration::PerTaskNV) && !entry.model.intersects(GRAPHICS)
        {
            return Ok(());
        }
        if let Some(location) = m.decoration(id, Decoration::Location) {
            return self
                .place(ty, location, m.decoration(id, Decoration::Component).unwrap_or(0), false)
                .map(drop);
        }
        ensure!(m.is_decorated(ty, Decoration::Block), ["Location-04917"] "%{id} has no Location";
            "add `OpDecorate` with a Location");
        for (index, &member) in (0..).zip(m.def(ty).args) {
            let find = |kind| m.member_decoration(ty, index, kind).map(|it| it.value());
            let Some(location) = find(Decoration::Location) else {
                return Err(
                    fault!(["Location-04919"] "neither %{id} nor member {index} of its block has a Location"),
                );
            };
            self.place(member, location, find(Decoration::Component).unwrap_or(0), false)?;
        }
        Ok(())
    }

    /// Takes the components of a type, and gives the location after it. A part of a matrix or of a struct
    /// `is_whole`: it takes all of its locations.
    fn place(&mut self, ty: u32, location: u32, component: u32, is_whole: bool) -> Verdict<u32> {
        let (m, def, id) = (self.m, self.m.def(ty), self.variable);
        m.spend(1)?;
        if location >= Taken::<u32>::MAX_LOCATIONS {
            return Ok(location);
        }
        match def.op {
            op!(TypeArray TypeMatrix) => {
                let count = m.part_count(ty).unwrap_or(1).min(Taken::<u32>::MAX_LOCATIONS);
                (0..count).try_fold(location, |next, _| {
                    self.place(def.arg(0), next, component, is_whole || is!(def, TypeMatrix))
                })
            }
            op!(TypeStruct) => {
                m.spend(m.decorations(ty).len())?;
                ensure!(!m.decorations(ty).iter().any(|it| it.kind == Decoration::Location), ["Location-04918"]
                    "%{id} gives the members of %{ty} their locations, so they can't have their own");
                def.args.iter().try_fold(location, |next, &member| self.place(member, next, 0, true))
            }
            op!(TypeInt TypeFloat TypeVector TypeVectorIdEXT) => {
                let (width, lanes) = (m.width(ty), m.lanes(ty).min(Taken::<u32>::MAX_LOCATIONS));
                let count = if is_whole {
                    rules::locations(width, lanes) * rules::COMPONENTS
                } else {
                    rules::components(width, lanes)
                };
                let components = component..component.saturating_add(count);
                m.spend(components.len())?;
                self.taken.take(location, components, id).map_err(|(location, component, other)| {
                    let rule = if self.class == StorageClass::Input {
                        "OpEntryPoint-08721"
                    } else {
                        "OpEntryPoint-08722"
                    };
                    fault!([rule]
                        "%{id} takes component {component} of location {location}, which %{other} has";
                        "give it a free location")
                })?;
                Ok(location + rules::locations(width, lanes))
            }
            _ if m.holds(ty, Holds::HANDLE) && has!(m, BindlessTextureNV) => Ok(location + 1),
            _ => Err(
                fault!(["Vulkan, Location Assignment"] "%{id} holds a %{ty}, which can't have a location"),
            ),
        }
    }
}
