//! What only some control-flow ops have. It is boxed, so that an op fits a cache line.
//!
//! Boxes are used again, as a [`Spare`](crate::Spare) vector is.

use super::{Body, Edge, Operands};
use crate::List;
use std::cell::RefCell;

const MAX_KEPT: usize = 4096;
/// A box with room for more edges than this is not kept.
const MAX_KEPT_EDGES: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Control {
    pub results: Operands,
    pub bodies: List<Body>,
    pub edges: Vec<Edge>,
    /// Where a `fallthrough` goes.
    pub case: Option<Body>,
}

// The boxes themselves are what is kept.
#[allow(clippy::vec_box)]
type Boxes = RefCell<Vec<Box<Control>>>;

thread_local!(static BOXES: Boxes = const { RefCell::new(Vec::new()) });

#[derive(Debug)]
pub(super) struct MaybeControl(Option<Box<Control>>);

impl MaybeControl {
    pub const NONE: Self = Self(None);

    #[inline(always)]
    pub fn get(&self) -> Option<&Control> {
        self.0.as_deref()
    }

    #[inline(always)]
    pub fn get_or_new(&mut self) -> &mut Control {
        self.0.get_or_insert_with(empty_box)
    }
}

impl Clone for MaybeControl {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.get().map(boxed_copy))
    }
}

impl Drop for MaybeControl {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(control) = self.0.take() {
            keep(control);
        }
    }
}

fn empty_box() -> Box<Control> {
    BOXES.try_with(|boxes| boxes.borrow_mut().pop()).ok().flatten().unwrap_or_default()
}

fn boxed_copy(control: &Control) -> Box<Control> {
    let mut copy = empty_box();
    (copy.results, copy.bodies, copy.case) = (control.results.clone(), control.bodies.clone(), control.case);
    copy.edges.extend_from_slice(&control.edges);
    copy
}

fn keep(mut control: Box<Control>) {
    (control.results, control.bodies, control.case) = (List::new(), List::new(), None);
    control.edges.clear();
    _ = BOXES.try_with(|boxes| {
        let mut boxes = boxes.borrow_mut();
        if boxes.len() < MAX_KEPT && control.edges.capacity() <= MAX_KEPT_EDGES {
            boxes.push(control);
        }
    });
}
