//! The locations of a Vulkan shader's inputs and outputs.

use smallvec::SmallVec;

use crate::rules::locations::{self as rules, Taken};

use super::entry_points::{Entry, Listed};
use super::prelude::*;

pub const GRAPHICS: Models =
    Models::VERTEX.or(Models::TESSELLATION).or(Models::GEOMETRY).or(Models::FRAGMENT);

/// A real shader has no more, and each may take much memory.
const FEW_SPACES: usize = 8;

pub(super) fn check(m: &impl View, entry: &Entry) -> Verdict {
    let is_enforced = entry.model.intersects(GRAPHICS);
    if !m.is_vulkan() || !is_enforced && !m.advises() {
        return Ok(());
    }
    // Patches, the second source of blending and each stream have locations of their own.
    let mut spaces = SmallVec::<[(_, Taken<u32>); 2]>::new();
    for &Listed { id, class, ty, site, .. } in entry.listed.iter().filter(|it| it.built_in.is_none()) {
        let channel = match (class, entry.model) {
            (StorageClass::Output, Models::FRAGMENT) => {
                m.decoration(id, Decoration::Index).filter(|&index| index == 1)
            }
            (StorageClass::Output, Models::GEOMETRY) => m.decoration(id, Decoration::Stream),
            (any!(StorageClass: Input Output), _) => None,
            _ => continue,
        };
        let key = (class, channel.unwrap_or(0), m.is_decorated(id, Decoration::Patch));
        let known = spaces.iter().position(|space| space.0 == key).unwrap_or_else(|| {
            spaces.push((key, Taken::default()));
            spaces.len() - 1
        });
        if known > FEW_SPACES {
            m.spend(known + Taken::<u32>::MAX_LOCATIONS as usize)?;
        }
        let taken = &mut spaces[known].1;
        m.judge_if_at(is_enforced, site, Placer { m, taken, variable: id, class }.place_variable(entry, ty));
    }
    m.spend(spaces.iter().map(|space| space.1.span()).sum::<usize>() / 16)
}

struct Placer<'p, V> {
    m: &'p V,
    taken: &'p mut Taken<u32>,
    variable: u32,
    class: StorageClass,
}

impl<V: View> Placer<'_, V> {
    fn place_variable(&mut self, entry: &Entry, mut ty: u32) -> Verdict {
        let (m, id) = (self.m, self.variable);
        if rules::is_arrayed(entry.model, self.class, |kind| m.is_decorated(id, kind)) {
            ty = m.element(ty);
        }
        if m.has_built_in_members(ty)
            || !entry.model.intersects(GRAPHICS) && m.is_decorated(id, Decoration::PerTaskNV)
        {
            return Ok(());
        }
        if let Some(location) = m.decoration(id, Decoration::Location) {
            return self
                .place(ty, location, m.decoration(id, Decoration::Component).unwrap_or(0), false)
                .map(drop);
        }
        ensure!(m.is_decorated(ty, Decoration::Block), ["Location-04917"] "%{id} has no Location";
            "decorate it with Location");
        for (index, &member) in (0..).zip(m.def(ty).args) {
            let find = |kind| m.member_decoration(ty, index, kind);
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
                ensure!(!m.any_member_has(ty, Decoration::Location), ["Location-04918"]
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
