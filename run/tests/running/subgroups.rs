//! Subgroup ops, reconvergence, and cooperative matrices.

use crate::*;

const SIZE: u32 = 64;

/// Runs `code`, which makes `%r`, in the invocations that `skips` does not pick. `expected` gets the
/// invocation and the active ones of its subgroup.
#[track_caller]
fn among(skips: Option<u32>, code: &str, expected: impl Fn(u32, &[u32]) -> u32) {
    let every = skips.unwrap_or(1000);
    let body = format!(
        "%rest = umod %i, {every}
        %active = ine %rest, {}
        if %active {{
          {code}
          store %own, %r
        }}
        return",
        every - 1
    );
    let is_active = |i: &u32| i % every != every - 1;
    on_all_devices(&kernel(SIZE, "", &body), &zeros(1, SIZE as usize), |output, size| {
        let peers = |i: u32| Vec::from_iter((i - i % size..).take(size as usize).filter(is_active));
        let expected: Vec<_> =
            (0..SIZE).map(|i| if is_active(&i) { expected(i, &peers(i)) } else { 0 }).collect();
        assert_eq!(output.read::<u32>(0).unwrap(), expected, "{code}");
    });
}

#[test]
fn scans_take_the_active_invocations() {
    let before = |i, peers: &[u32]| peers.iter().copied().filter(|&it| it < i).collect::<Vec<_>>();
    among(Some(3), "%r = subgroup_iadd 3, Reduce, %i", |_, peers| peers.iter().sum());
    among(Some(3), "%r = subgroup_iadd 3, InclusiveScan, %i", |i, peers| before(i + 1, peers).iter().sum());
    among(Some(3), "%r = subgroup_umin 3, ExclusiveScan, %i", |i, peers| {
        *before(i, peers).first().unwrap_or(&u32::MAX)
    });
    among(Some(3), "%r = subgroup_smax 3, ExclusiveScan, %i", |i, peers| {
        *before(i, peers).last().unwrap_or(&(1 << 31))
    });
    among(Some(3), "%r = subgroup_bitwise_xor 3, ClusteredReduce, %i, 4", |i, peers| {
        peers.iter().filter(|&it| it / 4 == i / 4).fold(0, |all, it| all ^ it)
    });
    let floats =
        "%x: f32 = convert_u_to_f %i\n%most = subgroup_fmax 3, Reduce, %x\n%r: u32 = convert_f_to_u %most";
    among(Some(2), floats, |_, peers| peers[peers.len() - 1]);
}

#[test]
fn shuffles_read_other_invocations() {
    among(None, "%r = subgroup_shuffle_xor 3, %i, 3", |i, _| i ^ 3);
    among(None, "%r = subgroup_shuffle 3, %i, 2", |_, peers| peers[2]);
    among(None, "%r = subgroup_rotate 3, %i, 3", |i, peers| peers[(i as usize + 3) % peers.len()]);
    among(None, "%r = quad_swap 3, %i, 1", |i, _| i ^ 2);
    among(None, "%r = quad_broadcast 3, %i, 3", |i, _| i | 3);
    among(Some(5), "%r = subgroup_broadcast_first 3, %i", |_, peers| peers[0]);
    let inner = |op, edge| {
        format!(
            "%x = {op} 3, %i, 1\n%low = umod %i, 4\n%at_edge = ieq %low, {edge}\n%r = select %at_edge, 0, %x"
        )
    };
    among(None, &inner("subgroup_shuffle_up", 0), |i, _| if i % 4 == 0 { 0 } else { i - 1 });
    among(None, &inner("subgroup_shuffle_down", 3), |i, _| if i % 4 == 3 { 0 } else { i + 1 });
}

#[test]
fn votes_and_ballots_count_the_active_invocations() {
    let flag = |code: &str| format!("{code}\n%r = select %b, 1, 2");
    let number = |truth: bool| if truth { 1 } else { 2 };
    among(Some(5), &flag("%b = subgroup_elect 3"), |i, peers| number(i == peers[0]));
    among(Some(5), &flag("%c = ine %i, 9\n%b = subgroup_all 3, %c"), |_, _| 1);
    among(Some(5), &flag("%c = ieq %i, 10\n%b = subgroup_any 3, %c"), |_, peers| number(peers.contains(&10)));
    among(None, &flag("%c = ult %i, 10\n%b = subgroup_all_equal 3, %c"), |_, peers| {
        number(peers.iter().all(|&it| (it < 10) == (peers[0] < 10)))
    });
    let ballot = |code: &str| format!("%votes = subgroup_ballot 3, true\n{code}");
    among(Some(3), &ballot("%r: u32 = subgroup_ballot_bit_count 3, ExclusiveScan, %votes"), |i, peers| {
        peers.iter().filter(|&&it| it < i).count() as u32
    });
    among(None, &ballot("%r: u32 = subgroup_ballot_find_msb 3, %votes"), |_, peers| peers.len() as u32 - 1);
    among(Some(2), &flag(&ballot("%b = subgroup_ballot_bit_extract 3, %votes, 1")), |_, _| 2);
}

/// Invocation `i` leaves a loop in iteration `i % 4`, and counts who is with it.
#[test]
fn code_before_an_exit_stays_in_its_loop_and_code_after_it_reconverges() {
    let structured = |inside: &str, after: &str| {
        format!(
            "%last = umod %i, 4
            loop ^l (%n = 0) {{
              %done = ieq %n, %last
              if %done {{
                {inside}
                exit ^l
              }}
              %m = iadd %n, 1
              continue %m
            }}
            {after}
            return"
        )
    };
    let count = "%r = subgroup_iadd 3, Reduce, 1\nstore %own, %r";
    let free = format!(
        "%last = umod %i, 4
          br ^head(0)
        ^head(%n: u32):
          %done = ieq %n, %last
          %m = iadd %n, 1
          brcond %done, ^after, ^head(%m)
        ^after:
          {count}
          return"
    );
    for (body, share) in [(structured(count, ""), 4), (structured("", count), 1), (free, 1)] {
        on_all_devices(&kernel(SIZE, "", &body), &zeros(1, SIZE as usize), |output, size| {
            assert_eq!(output.read::<u32>(0).unwrap(), [size / share; SIZE as usize], "{body}");
        });
    }
}

fn matrix_kernel(side: u32) -> Kernel {
    let items = format!(
        "model Logical, Vulkan
        type $A = CooperativeMatrixKHR<f16, 3, {side}, {side}, 0>
        type $B = CooperativeMatrixKHR<f16, 3, {side}, {side}, 1>
        type $C = CooperativeMatrixKHR<f32, 3, {side}, {side}, 2>
        struct $Halves [Block] {{ halves: array<f16, stride 2> offset 0 }}
        var @factors: ptr<StorageBuffer, $Halves> [DescriptorSet(0), Binding(1)]
        var @subgroup: ptr<Input, u32> [BuiltIn(SubgroupId)]"
    );
    let body = "
        %which = load @subgroup
        %first = ieq %which, 0
        if %first {
          %p = access_chain @factors, 0, 0
          %q = access_chain @factors, 0, 64
          %a: $A = coop_load %p, 0, 8
          %b: $B = coop_load %q, 1, 8
          %c: $C = construct 0.5
          %sum: $C = coop_mul_add %a, %b, %c
          %twice = fadd %sum, %sum
          %out = access_chain @data, 0, 0
          coop_store %out, %twice, 0, 8
        }
        return";
    kernel(SIZE, &items, body)
}

#[test]
fn cooperative_matrices_multiply() {
    let factor = |at: u32| at * 7 % 11;
    let product = |at: u32| (0..8).map(|k| factor(at / 8 * 8 + k) * factor(64 + at % 8 * 8 + k)).sum::<u32>();
    let expected: Vec<_> = (0..64).map(|at| ((2 * product(at) + 1) as f32).to_bits()).collect();
    let launch = zeros(1, 64).numbers("factors", (0..128).map(factor));
    on_all_devices(&matrix_kernel(8), &launch, |output, _| {
        assert_eq!(output.read::<u32>(0).unwrap(), expected)
    });
}

#[test]
fn matrices_that_a_device_lacks_are_refused() {
    let launch = zeros(1, 64).zeros("factors", 128);
    for device in [&Device::interpreter()].into_iter().chain(vulkan()) {
        assert_eq!(device.run(&matrix_kernel(3), &launch).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn matrices_in_a_partial_subgroup_are_refused() {
    let items = "model Logical, Vulkan; type $C = CooperativeMatrixKHR<f32, 3, 8, 8, 2>";
    let fill = kernel(
        6,
        items,
        "%c: $C = construct 0.5; %out = access_chain @data, 0, 0; coop_store %out, %c, 0, 8",
    );
    for device in [&Device::interpreter()].into_iter().chain(vulkan()) {
        match device.run(&fill, &zeros(1, 64)).unwrap_err() {
            error if error.kind() == ErrorKind::Unsupported => spirl_testkit::skip(error.message()),
            error => assert!(error.message().contains("need whole subgroups"), "{error}"),
        }
    }
}

#[test]
fn a_matrix_op_that_part_of_a_subgroup_reaches_is_an_error() {
    let items = "model Logical, Vulkan
        type $A = CooperativeMatrixKHR<f32, 3, 8, 8, 0>
        type $B = CooperativeMatrixKHR<f32, 3, 8, 8, 1>
        type $C = CooperativeMatrixKHR<f32, 3, 8, 8, 2>";
    for (op, code) in [
        ("coop_load", "%d: $C = coop_load %out, 0, 8"),
        ("coop_store", "coop_store %out, %c, 0, 8"),
        ("coop_mul_add", "%d: $C = coop_mul_add %a, %b, %c"),
    ] {
        let among_first = |count: u32| {
            let body = format!(
                "%a: $A = construct 1.0; %b: $B = construct 2.0; %c: $C = construct 0.5
                %out = access_chain @data, 0, 0; %takes_part = ult %i, {count}
                if %takes_part {{ {code} }}
                return"
            );
            Device::interpreter().run(&kernel(SIZE, items, &body), &zeros(1, 64))
        };
        among_first(32).unwrap();
        let error = among_first(40).unwrap_err().to_string();
        assert!(error.contains("by 8 of 32 invocations, and not by (40, 0, 0)"), "{error}");
        assert!(error.contains(&format!("`{op}` in invocation (32, 0, 0)")), "{error}");
    }
}
