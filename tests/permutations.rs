//! Every permutation of every overload in the op table is built, validated in each of its stages and,
//! where it can run, compared between folding, the interpreter and Vulkan. Near misses are refused.

mod permutations {
    pub mod cases;
    pub mod emulated;
    pub mod kernel;
    pub mod precision;
    pub mod refusals;
    pub mod stages;
    pub mod values;
}

use spirl::ops::{OpKind, Permutation};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

static ALL: LazyLock<Vec<Permutation>> =
    LazyLock::new(|| OpKind::rows().flat_map(OpKind::permutations).collect());

/// Groups permutations by a key, and cuts each group into batches that share a module.
fn batches<'p, K: Ord>(
    permutations: impl Iterator<Item = &'p Permutation>,
    size: usize,
    key: impl Fn(&Permutation) -> K,
) -> Vec<Vec<&'p Permutation>> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    permutations.for_each(|permutation| groups.entry(key(permutation)).or_default().push(permutation));
    groups.values().flat_map(|group| group.chunks(size)).map(<[_]>::to_vec).collect()
}

/// Tests batches on all cores, and fails with the first few of the complaints that they return.
fn test_each<T: Sync>(batches: &[T], test: impl Fn(&T) -> Vec<String> + Sync) {
    let (next, complaints) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(batch) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let found = test(batch);
                    complaints.lock().unwrap().extend(found);
                }
            });
        }
    });
    let complaints = complaints.into_inner().unwrap();
    assert!(
        complaints.is_empty(),
        "{} failed:\n{}",
        complaints.len(),
        complaints[..complaints.len().min(200)].join("\n")
    );
}

#[test]
fn hashes_are_distinct_and_stay_as_they_are() {
    Permutation::check_hashes(ALL.iter()).unwrap();
    let hash = |description| ALL.iter().find(|it| it.description() == description).unwrap().hash();
    assert_eq!(hash("iadd(u32, u32) -> u32"), "4libnjg4");
    assert_eq!(hash("fclamp(vec3<f16>, vec3<f16>, vec3<f16>) -> vec3<f16>"), "lnri4e2a");
}

#[test]
fn only_ops_on_raw_pointers_have_overloads_but_no_permutations() {
    // Those of ray queries have a test among the overloads'.
    let is_of_rays = |kind: &OpKind| kind.instruction().is_some_and(|it| it.name.starts_with("OpRayQuery"));
    let bare = OpKind::rows().filter(|kind| !kind.overloads().is_empty() && kind.permutations().is_empty());
    let bare = bare.filter(|kind| !is_of_rays(kind));
    let names =
        "ptr_eq ptr_ne ptr_diff convert_ptr_to_u convert_u_to_ptr ptr_cast_to_generic generic_cast_to_ptr";
    assert_eq!(bare.map(OpKind::name).collect::<Vec<_>>().join(" "), names);
}

#[test]
fn what_cannot_exist_is_dropped_and_stages_are_narrowed() {
    let stages =
        |description| ALL.iter().find(|it| it.description() == description).map(|it| it.stages().to_string());
    assert_eq!(stages("store(ptr<Function, bool, write>, bool)").as_deref(), Some("all"));
    assert_eq!(stages("store(ptr<StorageBuffer, bool, write>, bool)"), None);
    assert_eq!(stages("load(ptr<Uniform, f32, read>) -> f32").as_deref(), Some("shaders"));
    assert_eq!(stages("store(ptr<Uniform, f32, write>, f32)"), None);
    assert_eq!(
        stages("store(ptr<Workgroup, i32, write>, i32)").as_deref(),
        Some("compute | task | mesh | quads")
    );
    assert_eq!(stages("dpdx(f32) -> f32").as_deref(), Some("fragment | quads"));
    assert_eq!(stages("bit_count(u64) -> u64").as_deref(), Some("all"));
    assert_eq!(stages("fconvert(f32) -> f32"), None);
}
